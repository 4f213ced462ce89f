# As published. The README lists what had to be chosen where the paper's sizes do not fit together.
_base_ = ["./crtracker_released.py"]

model = dict(
    detector=dict(
        reid_heads=[
            *_base_.model.detector.reid_heads[:2],
            dict(type="ReIDHead", name="full", channels=512, loss=dict(type="ReferringLoss")),
        ]
    ),
    scorer=_base_.aptm_paper_scorer,
    selector=dict(type="PredictionModule"),
)
train_dataloader = dict(sampler=dict(synchronised=True))
