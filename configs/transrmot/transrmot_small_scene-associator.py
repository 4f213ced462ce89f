_base_ = "transrmot_small_mvmhat.py"

model = dict(associator=dict(_delete_=True, type="SceneAssociator"))
