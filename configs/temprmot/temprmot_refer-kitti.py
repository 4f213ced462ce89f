_base_ = [
    "../_base_/models/temprmot_r50.py",
    "../_base_/datasets/refer_kitti.py",
    "../_base_/schedules/temprmot_60e.py",
    "../_base_/default_runtime.py",
]

train_dataloader = dict(dataset=dict(clip_length=4))
