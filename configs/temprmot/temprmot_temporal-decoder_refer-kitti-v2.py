_base_ = "temprmot_refer-kitti-v2.py"

model = dict(network=dict(temporal=dict(object_decoder=None, refinement=None)))
