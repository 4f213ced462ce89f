_base_ = "transrmot_mvmhat_crtrack.py"

train_cfg = dict(max_epochs=20)
