_base_ = [
    "../_base_/models/zero_shot.py",
    "../_base_/datasets/own_scenes.py",
    "../_base_/default_runtime.py",
]
