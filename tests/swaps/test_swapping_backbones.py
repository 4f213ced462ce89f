import pytest
import timm
import torch
from commands import error_of, run
from swapping import first_detections, swapped

from mmcrmot.config import load_config
from mmcrmot.models.backbones.timm_backbone import TimmBackbone
from mmcrmot.registry import MODELS

SWIN = dict(embed_dim=8, depths=(1, 2, 1, 1), num_heads=(1, 1, 1, 1))
BACKBONES = {
    "Swin": dict(name="swin_tiny_patch4_window7_224", levels=(0, 1, 2), **SWIN),
    "MobileNet": dict(name="mobilenetv3_small_050", levels=(1, 2, 3), drop_path_rate=0.1),
    "unpadded": dict(name="legacy_xception", levels=(1, 2)),
}


def command(video, folder, backbone, neck="TopDownNeck"):
    detector = dict(
        input_size=(96, 64),
        backbone=dict(frozen=()) | backbone,
        neck=dict(_delete_=True, type=neck),
        min_score=0,
        max_detections=4,
    )
    arguments = swapped(video, folder, "crtracker/crtracker_small.py", detector=detector)
    return *arguments, "--checkpoint", folder / "weights.pth"


def save_weights(folder):
    model = MODELS.build(load_config(folder / "swapped.py").model)
    torch.save({"state_dict": model.state_dict()}, folder / "weights.pth")
    return model


@pytest.mark.parametrize("neck", ["TopDownNeck", "DLAUp"])
@pytest.mark.parametrize("family", BACKBONES)
def test_crtracker_tracks_on_a_timm_pyramid(family, neck, video, tmp_path):
    arguments = command(video, tmp_path, BACKBONES[family], neck)
    detector = save_weights(tmp_path).detector
    run(*arguments, "--cfg-options", "model.selector.threshold=0.5")
    assert len(first_detections(tmp_path))
    features = detector.neck(detector.backbone(torch.rand(2, 3, 64, 96)))
    assert features.shape[2:] == (16, 24)  # the cells of the training targets


def test_training_starts_from_a_folder_that_timm_saved(tmp_path):
    saved = timm.create_model(BACKBONES["Swin"]["name"], **SWIN).eval()
    timm.models.save_for_hf(saved, tmp_path, model_args=SWIN, safe_serialization=True)
    backbone, images = TimmBackbone(str(tmp_path), (0, 2)).eval(), torch.rand(1, 3, 224, 224)
    backbone.init_weights()
    wanted = saved.forward_intermediates(images, indices=(0, 2), intermediates_only=True)
    torch.testing.assert_close(backbone(images), wanted)


@pytest.mark.parametrize(
    ("backbone", "cause"),
    [
        (dict(name="resnet19"), "timm has no model"),
        (BACKBONES["Swin"] | dict(levels=(2, 3, 4, 5)), "it has 0 (stride 4), 1 (stride 8)"),
        (BACKBONES["MobileNet"] | dict(levels=(3, 4, 5)), "4 (stride 32)"),
        (BACKBONES["MobileNet"] | dict(frozen=("conv1",)), "its parts are conv_stem"),
        (dict(name="test_resnet", colour="red"), "colour"),
    ],
)
def test_a_bad_setting_gets_one_line(backbone, cause, video, tmp_path):
    assert cause in error_of(*command(video, tmp_path, backbone))


@pytest.mark.parametrize(
    ("backbone", "cause"),
    [
        (BACKBONES["Swin"] | dict(strict_img_size=True), "the backbone's img_size"),
        (dict(name="test_resnet", levels=(1, 3)), "strides double"),
    ],
)
def test_a_pyramid_that_does_not_fit_gets_one_line(backbone, cause, video, tmp_path):
    arguments = command(video, tmp_path, backbone, "DLAUp")
    save_weights(tmp_path)
    assert cause in error_of(*arguments, "--cfg-options", "model.selector.threshold=0.5")
