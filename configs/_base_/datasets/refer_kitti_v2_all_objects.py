# Plain KITTI on V2's split and boxes: every object counts.
_base_ = "refer_kitti_v2.py"

train_dataloader = dict(dataset=dict(dataset=dict(type="KITTI")))
test_dataloader = dict(dataset=dict(type="KITTI"))
