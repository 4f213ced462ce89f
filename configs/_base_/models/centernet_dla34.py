# CRTracker's network as released: 20.4 million parameters.
model = dict(
    detector=dict(
        type="CenterNetDetector",
        input_size=(1088, 608),
        backbone=dict(type="TimmBackbone", name="dla34.in1k", levels=(2, 3, 4, 5)),
        neck=dict(type="DLAUp"),
        head=dict(type="CenterHead", loss=dict(type="CenterNetLoss")),
        reid_heads=[
            dict(
                type="ReIDHead",
                name="single_view",
                channels=512,
                loss=dict(type="IdentityLoss", across_views=False),
            ),
            dict(
                type="ReIDHead",
                name="cross_view",
                channels=512,
                loss=dict(type="IdentityLoss", across_views=True),
            ),
            dict(
                type="ReIDHead",
                name="full",
                channels=256,
                loss=dict(type="ReferringLoss", sum_over_images=True),
            ),
        ],
    ),
)
