# Trains on a CPU, on your own scenes, from hub weights alone.
_base_ = [
    "../_base_/models/transrmot_r50.py",
    "../_base_/models/mvmhat_linking.py",
    "../_base_/datasets/own_scenes.py",
    "../_base_/default_runtime.py",
]

short_side = 144
model = dict(
    data_preprocessor=dict(short_side=short_side, backend="pillow"),
    network=dict(
        backbone=dict(name="resnet18.a1_in1k", levels=(2,), frozen=("conv1", "layer1", "layer2")),
        levels=1,
        size=dict(width=64, heads=8, hidden=128),
        text_encoder=dict(num_layers=1),
        encoder=dict(num_layers=1),
        decoder=dict(num_layers=2, num_queries=20),
    ),
    criterion=dict(ce=6, refer=6),
    embedder=dict(type="ColourEmbedder"),
    associator=_base_.mvmhat_linking.associator,
    start_from=None,
    recompute_frames=False,
)

train_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="FrameSampler"),
    batch_sampler=dict(type="FrameBatches"),
    dataset=dict(
        type="SceneClips",
        dataset=dict(type="OwnScenes", data_root=_base_.data_root),
        # After clips of 2 frames, a small model's referring scores drift as its tracks grow older.
        clip_length=4,
        pipeline=[dict(type="ResizeClip", short_sides=(short_side,)), dict(type="PackClip")],
    ),
)
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=4)
optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="AdamW", lr=6e-4, betas=(0.9, 0.95), weight_decay=1e-4, fused=True),
    clip_grad=dict(max_norm=1),
    # At one rate for all, queries learn by heart where people stand before they learn to look.
    paramwise_cfg=dict(
        custom_keys={
            "neck": dict(lr_mult=4),
            "cross_attn": dict(lr_mult=8),
            "self_attn.attn": dict(lr_mult=3),
            "object_heads": dict(lr_mult=4),
            "refer_heads": dict(lr_mult=4),
            "score_heads": dict(lr_mult=4),
            "fusion": dict(lr_mult=0.3),
            "box_heads.0": dict(lr_mult=0.5),
        }
    ),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=20),
    dict(type="CosineAnnealingLR", eta_min_ratio=0.01, convert_to_iter_based=True),
]
randomness = dict(seed=42)
default_hooks = dict(checkpoint=dict(max_keep_ckpts=2))
