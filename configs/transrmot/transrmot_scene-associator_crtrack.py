_base_ = "transrmot_mvmhat_crtrack.py"

model = dict(associator=dict(_delete_=True, type="SceneAssociator"))
