# The augmentation of the TransRMOT release, drawn once for each clip.
clip_pipeline = [
    dict(
        type="Sometimes",
        probability=0.5,
        transforms=[
            dict(type="ResizeClip", short_sides=(400, 500, 600), long_side=8192),
            dict(type="CropClip", min_side=384, max_side=600),
        ],
    ),
    dict(type="ResizeClip", short_sides=tuple(range(608, 993, 32)), long_side=1536),
    dict(type="PackClip"),
]
