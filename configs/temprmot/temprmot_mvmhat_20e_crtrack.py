_base_ = "temprmot_mvmhat_crtrack.py"

train_cfg = dict(max_epochs=20)
