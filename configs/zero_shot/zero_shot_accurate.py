# Whole frames, and every network in float32.
_base_ = "zero_shot.py"

model = dict(
    detector=dict(backend=dict(int8=False), focus=None, canvas=None),
    scorer=dict(encoder=dict(backend=dict(int8=False))),
)
