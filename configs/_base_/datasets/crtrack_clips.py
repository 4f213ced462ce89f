# CRTrack for the end-to-end models, which train on each view as a video of its own.
_base_ = ["crtrack.py", "clips.py"]

train_dataloader = dict(
    batch_size=1,
    num_workers=2,
    dataset=dict(
        _delete_=True,
        type="SceneClips",
        dataset=_base_.train_dataloader.dataset.dataset,
        clip_length=2,
        pipeline=_base_.clip_pipeline,
    ),
)
