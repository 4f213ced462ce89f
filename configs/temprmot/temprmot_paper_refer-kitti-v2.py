_base_ = ["temprmot_refer-kitti-v2.py", "../_base_/models/temprmot_paper.py"]

model = _base_.paper_model
optim_wrapper = _base_.paper_optim_wrapper
