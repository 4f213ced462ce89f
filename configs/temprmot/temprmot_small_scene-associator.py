_base_ = "temprmot_small_mvmhat.py"

model = dict(associator=dict(_delete_=True, type="SceneAssociator"))
