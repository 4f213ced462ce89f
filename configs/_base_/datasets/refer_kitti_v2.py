# V2 has box labels of its own, so it needs a folder of its own.
_base_ = "refer_kitti.py"

data_root = "data/refer-kitti-v2"
train_videos = sorted([*_base_.train_videos, "0000", "0017"])
test_videos = [*_base_.test_videos, "0019"]

train_dataloader = dict(dataset=dict(dataset=dict(data_root=data_root, scenes=train_videos)))
test_dataloader = dict(dataset=dict(data_root=data_root, scenes=test_videos))
