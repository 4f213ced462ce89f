_base_ = "temprmot_refer-kitti-v2.py"

model = dict(network=dict(temporal=dict(memory=dict(train_length=3, test_length=3))))
train_dataloader = dict(dataset=dict(clip_length=3))
