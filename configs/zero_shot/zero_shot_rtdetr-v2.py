# RT-DETRv2 as the detector. It has never been run with these weights, only with random ones.
_base_ = "zero_shot.py"

model = dict(detector=dict(model="PekingU/rtdetr_v2_r18vd"))
