_base_ = [
    "../_base_/models/transrmot_r50.py",
    "../_base_/models/mvmhat_linking.py",
    "../_base_/datasets/crtrack_clips.py",
    "../_base_/schedules/transrmot_100e.py",
    "../_base_/default_runtime.py",
]

model = _base_.mvmhat_linking
