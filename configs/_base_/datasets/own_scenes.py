data_root = "data/scenes"

# A sample is a whole scene, so each stays on one process, and there is nothing to prefetch.
test_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False, round_up=False),
    dataset=dict(type="OwnScenes", data_root=data_root),
)
test_evaluator = dict(type="CrossViewMetric", protocol="paper")
test_cfg = dict(type="TestLoop")
