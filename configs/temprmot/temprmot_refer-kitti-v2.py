_base_ = [
    "../_base_/models/temprmot_r50.py",
    "../_base_/datasets/refer_kitti_v2.py",
    "../_base_/schedules/temprmot_60e.py",
    "../_base_/default_runtime.py",
]

model = dict(network=dict(temporal=dict(memory=dict(train_length=5))))
train_dataloader = dict(dataset=dict(clip_length=5))
