# The same model, on crops cut from your own scenes.
_base_ = ["reid_resnet18.py"]

data_root = "data/scenes"
crops = dict(_delete_=True, type="SceneCrops", dataset=dict(type="OwnScenes", data_root=data_root))
train_dataloader = dict(dataset=dict(**crops, pipeline=_base_.train_pipeline))
test_dataloader = dict(dataset=crops)
del crops
