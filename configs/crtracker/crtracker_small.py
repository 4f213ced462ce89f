# Trains on a CPU, on your own scenes, from hub weights alone.
_base_ = ["../_base_/datasets/own_scenes.py", "../_base_/default_runtime.py"]

input_size = (384, 288)
model = dict(
    type="CRTracker",
    scheduler=dict(type="EveryFrame"),
    detector=dict(
        type="CenterNetDetector",
        input_size=input_size,
        pixel_mean=(0.485, 0.456, 0.406),
        pixel_std=(0.229, 0.224, 0.225),
        backbone=dict(
            type="TimmBackbone",
            name="resnet18.a1_in1k",
            levels=(1, 2, 3),
            frozen=("conv1", "bn1", "layer1"),
        ),
        neck=dict(type="TopDownNeck", channels=64),
        head=dict(
            type="CenterHead", hidden_channels=64, initial_edge=4, loss=dict(type="CenterNetLoss")
        ),
        reid_heads=[
            dict(
                type="ReIDHead",
                name="single_view",
                channels=128,
                loss=dict(type="IdentityLoss", across_views=False),
            ),
            dict(
                type="ReIDHead",
                name="cross_view",
                channels=128,
                loss=dict(type="IdentityLoss", across_views=True),
            ),
            dict(
                type="ReIDHead",
                name="full",
                channels=768,
                loss=dict(
                    type="MultiLabelReferringLoss",
                    temperature=0.01,
                    threshold=0.1,
                    crops_per_identity=4,
                ),
            ),
        ],
        min_score=0.2,
        confident_score=0.4,
    ),
    associator=dict(
        type="SceneAssociator", embedding="single_view", cross_view_embedding="cross_view"
    ),
    picker=dict(type="BestCrops"),
    scorer=dict(
        type="FusedDualEncoderScorer",
        encoder=dict(
            type="DualEncoder",
            model="google/siglip2-base-patch16-224@75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        ),
        feature_fusion=dict(type="FeatureFusion", image_weight=1.0, embedding_weight=0.1),
    ),
    selector=dict(type="IdentitySelector", threshold="learned"),
    loss_weights=dict(
        type="LearnedWeights",
        groups=dict(
            detection=dict(terms=["heatmap", "edges", "offset"], initial=-1.85),
            identity=dict(terms=["single_view", "cross_view"], initial=-1.05),
        ),
    ),
)

train_dataloader = dict(
    batch_size=4,
    num_workers=0,
    sampler=dict(type="FrameSampler"),
    batch_sampler=dict(type="FrameBatches"),
    dataset=dict(
        type="SceneFrames",
        dataset=dict(type="OwnScenes", data_root=_base_.data_root),
        pipeline=[
            dict(type="LetterboxFrame", input_size=input_size),
            dict(type="JitterColour", saturation=(0.8, 1.2), brightness=(0.8, 1.2)),
            dict(type="JitterGeometry", scale=(0.8, 1.25), rotation=0, shear=0),
            dict(type="PackCenterTargets"),
        ],
    ),
)
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=4, val_interval=2)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="Adam", lr=2e-3))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=30),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.01, convert_to_iter_based=True),
]
randomness = dict(seed=317)

# The training scenes, unless you name others: see the README.
val_dataloader = _base_.test_dataloader
val_evaluator = _base_.test_evaluator
val_cfg = dict(type="ValLoop")
default_hooks = dict(checkpoint=dict(save_best="paper/CVRIDF1", rule="greater", max_keep_ckpts=2))
