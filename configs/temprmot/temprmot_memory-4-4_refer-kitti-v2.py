_base_ = "temprmot_refer-kitti-v2.py"

model = dict(network=dict(temporal=dict(memory=dict(train_length=4, test_length=4))))
train_dataloader = dict(dataset=dict(clip_length=4))
