# The same function as the authors' code, so that their checkpoints give their results.
_base_ = [
    "../_base_/models/centernet_dla34.py",
    "../_base_/models/aptm.py",
    "../_base_/datasets/crtrack.py",
    "../_base_/default_runtime.py",
]

model = dict(
    type="CRTracker",
    scheduler=dict(type="EveryFrame"),
    associator=dict(type="MvMHAT"),
    picker=dict(type="EveryRow"),
    scorer=_base_.aptm_scorer,
    selector=dict(type="ReleasedPredictionModule"),
    loss_weights=dict(
        type="LearnedWeights",
        groups=dict(
            detection=dict(terms=["heatmap", "edges", "offset"], initial=-1.85),
            identity=dict(terms=["single_view", "cross_view"], initial=-1.05),
        ),
    ),
)

train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=20)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="Adam", lr=1e-4))
auto_scale_lr = dict(enable=False, base_batch_size=12)
randomness = dict(seed=317)
# Each checkpoint holds APTM too, and takes about 1 GB.
default_hooks = dict(checkpoint=dict(max_keep_ckpts=2))
