# TransRMOT as released: 42.8 million trained parameters beside a frozen RoBERTa.
model = dict(
    type="EndToEndTracker",
    data_preprocessor=dict(type="ClipPreprocessor", short_side=800, long_side=1536),
    network=dict(
        backbone=dict(
            type="TimmBackbone",
            name="resnet50.a1_in1k",
            levels=(2, 3, 4),
            frozen=("conv1", "layer1"),
        ),
        levels=4,
        size=dict(width=256, heads=8, hidden=1024),
        text_encoder=dict(name="FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b"),
        encoder=dict(num_layers=6),
        decoder=dict(num_layers=6, num_queries=300),
        interaction=dict(),
    ),
    life_cycle=dict(high_score=0.7, low_score=0.6, miss_limit=5, report_above=0.7, refer_above=0.5),
    criterion=dict(ce=2, bbox=5, giou=2, refer=2),
    propagation=dict(type="FittingTracks", drop_rate=0.1, false_rate=0.3),
    # Made by `tools/convert.py deformable-detr`. None starts from ImageNet alone.
    start_from="checkpoints/deformable-detr_r50_coco.pth",
)
# A clip in which nothing is carried over to a next frame leaves query interaction unused.
find_unused_parameters = True
