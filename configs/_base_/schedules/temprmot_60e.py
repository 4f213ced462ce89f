_base_ = "transrmot_100e.py"

train_cfg = dict(max_epochs=60)
param_scheduler = [dict(type="MultiStepLR", milestones=[40], gamma=0.1)]
auto_scale_lr = dict(base_batch_size=4)
