_base_ = "temprmot_mvmhat_crtrack.py"

model = dict(associator=dict(_delete_=True, type="SceneAssociator"))
