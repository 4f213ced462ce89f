data_root = "data/CRTrack"

# As released: independent frames, and no augmentation.
train_dataloader = dict(
    batch_size=12,
    num_workers=8,
    persistent_workers=True,
    sampler=dict(type="FrameSampler"),
    batch_sampler=dict(type="FrameBatches"),
    dataset=dict(
        type="SceneFrames",
        dataset=dict(type="CRTrack", data_root=data_root, domain="in", split="train"),
        compact_ids=False,
        pipeline=[
            dict(type="LetterboxFrame", input_size=(1088, 608)),
            dict(type="PackCenterTargets"),
        ],
    ),
)

# CRTrack has no validation split, and choosing a checkpoint on its test scenes would flatter it.
# For the other test set, pass --cfg-options test_dataloader.dataset.domain=cross.
test_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False, round_up=False),
    dataset=dict(type="CRTrack", data_root=data_root, domain="in", split="test"),
)
test_evaluator = [
    dict(type="CrossViewMetric", protocol="official"),
    dict(type="CrossViewMetric", protocol="paper"),
]
test_cfg = dict(type="TestLoop")
