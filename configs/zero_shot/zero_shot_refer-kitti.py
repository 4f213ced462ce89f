_base_ = [
    "../_base_/models/zero_shot.py",
    "../_base_/datasets/refer_kitti.py",
    "../_base_/default_runtime.py",
]

train_dataloader = None
