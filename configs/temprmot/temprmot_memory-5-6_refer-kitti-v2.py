_base_ = "temprmot_refer-kitti-v2.py"

model = dict(network=dict(temporal=dict(memory=dict(train_length=5, test_length=6))))
