# The paper's ablation: each box is returned or not by its own score.
_base_ = ["./crtracker_released.py"]

model = dict(selector=dict(type="ThresholdSelector", threshold=0.5))
