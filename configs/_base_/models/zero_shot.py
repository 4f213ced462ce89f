model = dict(
    type="TwoStageTracker",
    scheduler=dict(type="FixedRate", rate=5),
    detector=dict(
        type="TransformersDetector",
        model="facebook/detr-resnet-50",
        target="person",
        # DETR gives real people scores near 1. Other models need lower limits.
        min_score=0.75,
        confident_score=0.95,
        backend=dict(type="OpenVINOBackend"),
        focus=dict(type="ChangeFocus"),
        canvas=(352, 352),
    ),
    embedder=dict(type="ColourEmbedder"),
    associator=dict(type="SceneAssociator"),
    picker=dict(type="BestCrops"),
    scorer=dict(
        type="AttributeScorer",
        encoder=dict(
            type="PartEncoder",
            model="google/siglip2-base-patch16-224",
            backend=dict(type="OpenVINOBackend"),
        ),
    ),
    selector=dict(type="IdentitySelector", threshold=0.5),
)
