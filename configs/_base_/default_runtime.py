default_scope = "mmcrmot"

default_hooks = dict(
    timer=dict(type="IterTimerHook"),
    logger=dict(type="LoggerHook", interval=50),
    param_scheduler=dict(type="ParamSchedulerHook"),
    checkpoint=dict(type="CheckpointHook", interval=1),
    sampler_seed=dict(type="DistSamplerSeedHook"),
)
# A process that has tested its scenes waits for the others, which can take hours. By default NCCL
# would end the run after ten minutes.
env_cfg = dict(cudnn_benchmark=False, dist_cfg=dict(backend="nccl", timeout=7 * 24 * 3600))
log_level = "INFO"
load_from = None
resume = False
