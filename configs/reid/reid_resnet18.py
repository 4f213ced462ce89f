# Re-identification from hub weights, on crops in Market-1501's layout. It trains on a CPU.
_base_ = ["../_base_/default_runtime.py"]

model = dict(
    type="ReIDModel",
    input_size=(64, 128),
    pixel_mean=(0.485, 0.456, 0.406),
    pixel_std=(0.229, 0.224, 0.225),
    backbone=dict(
        type="TimmBackbone", name="resnet18.a1_in1k", levels=(3,), frozen=("conv1", "bn1", "layer1")
    ),
    head=dict(type="StripePooling", stripes=4),
    identity_loss=dict(type="SoftmaxLoss", label_smoothing=0.1),
    metric_loss=dict(type="mmdet.TripletLoss", margin=0.3, loss_weight=0.1),
)

data_root = "data/Market-1501-v15.09.15"
train_pipeline = [
    dict(type="JitterColour", saturation=(0.8, 1.2), brightness=(0.7, 1.3)),
    dict(type="JitterWhiteBalance", gain=(0.9, 1.1)),
    dict(type="JitterGeometry", scale=(0.9, 1.1), rotation=0, shear=0, shift=0.06),
    dict(type="EraseRectangle", probability=0.3),
]
train_dataloader = dict(
    batch_size=32,
    num_workers=0,
    sampler=dict(type="DefaultSampler"),
    batch_sampler=dict(type="PKSampler", crops_per_identity=4),
    dataset=dict(type="Market1501", data_root=data_root, split="train", pipeline=train_pipeline),
)
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=6)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="AdamW", lr=6e-3, weight_decay=0.05))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=20),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.01, convert_to_iter_based=True),
]
randomness = dict(seed=317)
default_hooks = dict(checkpoint=dict(max_keep_ckpts=2))

# There is no validation, since the layout has no split for it.
test_dataloader = dict(
    batch_size=64,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="Market1501", data_root=data_root, split="test"),
)
test_evaluator = dict(type="ReIDMetric")
test_cfg = dict(type="TestLoop")
