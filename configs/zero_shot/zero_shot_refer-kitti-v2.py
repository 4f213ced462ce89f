_base_ = [
    "../_base_/models/zero_shot.py",
    "../_base_/datasets/refer_kitti_v2.py",
    "../_base_/default_runtime.py",
]

train_dataloader = None
