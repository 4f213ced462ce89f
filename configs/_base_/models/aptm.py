# CRTracker's scorer, as released. A config takes it with `scorer=_base_.aptm_scorer`.
aptm_scorer = dict(
    type="APTMScorer",
    network=dict(
        type="APTM",
        image_encoder=dict(
            type="APTMImageEncoder",
            input_size=(128, 384),
            width=128,
            depths=(2, 2, 18, 2),
            num_heads=(4, 8, 16, 32),
            window=8,
        ),
        text_encoder=dict(type="APTMTextEncoder", width=768, depth=6, num_heads=12),
        cross_encoder=dict(type="APTMCrossEncoder", depth=6, num_heads=12),
        tokenizer="google-bert/bert-base-uncased@86b5e0934494bd15c9632b12f734a8a67f723594",
        channels=256,
    ),
    embedding="full",
    feature_fusion=dict(type="FeatureFusion", image_weight=1.0, embedding_weight=0.01),
    prompter=dict(type="WholeSentence"),
    score_fusion=dict(type="ScoreFusion", attribute_weight=0.1),
)

# As published: Eq. 5 as printed, on a 512-d embedding, and prompts taken from the sentence.
aptm_paper_scorer = dict(
    aptm_scorer,
    feature_fusion=dict(
        type="ProjectedFeatureFusion",
        image_weight=0.01,
        embedding_weight=1.0,
        in_channels=512,
        out_channels=256,
    ),
    prompter=dict(type="AttributePrompts"),
)
