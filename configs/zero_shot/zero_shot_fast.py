# Half the looks, and a third of the crops of each person.
_base_ = "zero_shot.py"

model = dict(scheduler=dict(rate=2.5), picker=dict(per_identity=4))
