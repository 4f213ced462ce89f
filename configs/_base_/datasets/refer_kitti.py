_base_ = "clips.py"

data_root = "data/refer-kitti"
train_videos = [f"{number:04d}" for number in (1, 2, 3, 4, 6, 7, 8, 9, 10, 12, 14, 15, 16, 18, 20)]
test_videos = ["0005", "0011", "0013"]

train_dataloader = dict(
    batch_size=1,
    num_workers=2,
    sampler=dict(type="FrameSampler"),
    batch_sampler=dict(type="FrameBatches"),
    dataset=dict(
        type="SceneClips",
        dataset=dict(type="ReferKITTI", data_root=data_root, scenes=train_videos),
        clip_length=2,
        pipeline=_base_.clip_pipeline,
    ),
)
test_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False, round_up=False),
    dataset=dict(type="ReferKITTI", data_root=data_root, scenes=test_videos),
)
test_evaluator = dict(type="HOTAMetric", frame_offset="corrected")
test_cfg = dict(type="TestLoop")
