_base_ = "zero_shot.py"

model = dict(
    detector=dict(
        _delete_=True,
        type="MMDetDetector",
        config="mmdet::rtmdet/rtmdet_tiny_8xb32-300e_coco.py",
        # From MMDetection's model zoo.
        checkpoint="checkpoints/rtmdet_tiny_8xb32-300e_coco.pth",
    )
)
