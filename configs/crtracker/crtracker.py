# Recommended: CRTracker's network, with our association and selection. It takes the same
# checkpoints as the released config.
_base_ = ["./crtracker_released.py"]

model = dict(
    detector=dict(
        reid_heads=[
            *_base_.model.detector.reid_heads[:2],
            dict(
                type="ReIDHead",
                name="full",
                channels=256,
                loss=dict(type="MultiLabelReferringLoss", temperature=0.07, threshold=0.3),
            ),
        ],
        min_score=0.3,  # weaker boxes may continue a track, but not start one
        half_precision=True,
    ),
    scorer=dict(half_precision=True),
    associator=dict(
        type="SceneAssociator", embedding="single_view", cross_view_embedding="cross_view"
    ),
    picker=dict(type="BestCrops"),
    selector=dict(type="IdentitySelector", threshold=0.5),
)
train_dataloader = dict(
    dataset=dict(
        compact_ids=True,
        pipeline=[
            dict(type="LetterboxFrame", input_size=_base_.model.detector.input_size),
            dict(type="JitterColour"),
            dict(type="JitterGeometry"),
            dict(type="PackCenterTargets"),
        ],
    )
)
