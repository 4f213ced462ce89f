_base_ = [
    "../_base_/models/transrmot_r50.py",
    "../_base_/datasets/refer_kitti.py",
    "../_base_/schedules/transrmot_100e.py",
    "../_base_/default_runtime.py",
]
