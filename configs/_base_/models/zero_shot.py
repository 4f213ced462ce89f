model = dict(
    type="TwoStageTracker",
    scheduler=dict(type="FixedRate", rate=5),
    detector=dict(
        type="TransformersDetector",
        model="facebook/detr-resnet-50@1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
        target="person",
        # No score limits or input size here: they follow the model, so that it can be swapped.
        backend=dict(type="OpenVINOBackend"),
        focus=dict(type="ChangeFocus"),
        canvas=(352, 352),
        crowd=dict(type="CrowdZoom"),
    ),
    embedder=dict(type="ColourEmbedder"),
    associator=dict(type="SceneAssociator"),
    picker=dict(type="BestCrops"),
    scorer=dict(
        type="AttributeScorer",
        encoder=dict(
            type="PartEncoder",
            model="google/siglip2-base-patch16-224@75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
            backend=dict(type="OpenVINOBackend"),
        ),
    ),
    selector=dict(type="IdentitySelector", threshold=0.5),
)
