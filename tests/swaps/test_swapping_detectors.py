import json
from functools import cache
from importlib.util import find_spec

import numpy as np
import pytest
import torch
import transformers as hf
from commands import error_of, run
from swapping import first_detections, first_frame, swapped
from tiny_detectors import FAMILIES, write_detector

from mmcrmot.models.detectors.networks import ProcessedNetwork, ScalableNetwork
from mmcrmot.models.runtime.torch_backend import TorchBackend

CLASSES = ["car", "person"]
EVERY_BOX = dict(backend=None, min_score=0.01)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return cache(lambda family: write_detector(family, tmp_path_factory.mktemp("model")))


def command(video, folder, model, **settings):
    """`track` with the default config, but for these settings of its detector."""
    return swapped(video, folder, detector=dict(model=model) | settings)


def library_boxes(model, image, threshold, classes, **options):
    """What transformers itself finds, by class, best first."""
    config = hf.AutoConfig.from_pretrained(model, anchor_image_size=None)
    processor, sizes = hf.AutoProcessor.from_pretrained(model), [image.shape[:2]]
    if config.model_type == "owlv2":
        kind, numbers = hf.AutoModelForZeroShotObjectDetection, range(len(classes))
        texts = [[f"a photo of a {name}" for name in classes]]
        inputs = processor(images=image, text=texts, return_tensors="pt", **options)
        inputs = dict(inputs, interpolate_pos_encoding=bool(options))
        decode = processor.post_process_grounded_object_detection
    else:
        kind, numbers = hf.AutoModelForObjectDetection, map(CLASSES.index, classes)
        inputs = processor(images=image, return_tensors="pt", **options)
        decode = processor.post_process_object_detection
    with torch.no_grad():
        outputs = kind.from_pretrained(model, config=config, dtype=torch.float32)(**inputs)
    (found,) = decode(outputs, threshold=threshold, target_sizes=sizes)
    order = found["scores"].argsort(descending=True)
    by_class = [order[found["labels"][order] == number] for number in numbers]
    return [(found["boxes"][rows].numpy(), found["scores"][rows].numpy()) for rows in by_class]


def check_tracked(video, folder, model, threshold, settings, **options):
    """Track the class that the library finds most of, and compare the first frame's boxes."""
    image = first_frame(video)
    wanted = {name: library_boxes(model, image, threshold, [name], **options) for name in CLASSES}
    target = max(CLASSES, key=lambda name: len(wanted[name][0][0]))
    ((boxes, scores),) = wanted[target]
    run(*command(video, folder, model, target=target, **settings))
    found = first_detections(folder)
    assert len(boxes) > 1
    np.testing.assert_allclose(found.boxes, boxes, atol=0.05)
    np.testing.assert_allclose(found.scores, scores, atol=1e-3)
    return found


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_gives_its_librarys_boxes(family, saved, video, tmp_path):
    check_tracked(video, tmp_path, saved(family), 0.01, EVERY_BOX)


@pytest.mark.skipif(not find_spec("openvino"), reason="no OpenVINO")
@pytest.mark.parametrize(("family", "limits"), [("RT-DETR", (0.3, 0.5)), ("OWLv2", (0.1, 0.3))])
def test_the_default_config_needs_only_the_models_name(family, limits, saved, video, tmp_path):
    found = check_tracked(video, tmp_path, saved(family), limits[0], {})
    assert found.confident.any() and (found.confident == (found.scores >= limits[1])).all()
    assert list(tmp_path.glob("cache/*/openvino/*.xml"))


@pytest.mark.parametrize(("family", "size"), [("RT-DETR", (128, 96)), ("OWLv2", (96, 96))])
def test_a_config_overrides_the_size(family, size, saved, video, tmp_path):
    settings, sides = EVERY_BOX | dict(input_size=size), dict(width=size[0], height=size[1])
    check_tracked(video, tmp_path, saved(family), 0.01, settings, size=sides)


def test_half_precision_files_and_a_padding_processor_are_followed(video, tmp_path):
    model = write_detector("Deformable DETR", tmp_path / "model", torch.bfloat16)
    path = tmp_path / "model/preprocessor_config.json"
    padding = {"pad_size": {"height": 160, "width": 160}}
    path.write_text(json.dumps(json.loads(path.read_text()) | padding))
    check_tracked(video, tmp_path, model, 0.01, EVERY_BOX)


@pytest.mark.parametrize("family", ["DETR", "RT-DETR", "OWLv2"])
def test_one_pass_scores_several_classes_in_each_picture(family, saved, video):
    model, classes, image = saved(family), ["person", "car"], first_frame(video)
    images = np.stack([image, image[::-1]])
    networks = [(ProcessedNetwork(model, classes, TorchBackend(), None, "a photo of a {}"), {})]
    if family == "DETR":
        networks += [(ScalableNetwork(model, classes, TorchBackend(), None), {"do_resize": False})]
    for network, options in networks:
        for picture, found in zip(images, network.find(images, torch.device("cpu")), strict=True):
            wanted = library_boxes(model, picture, 0, classes, **options)
            for scores, (boxes, _) in zip(found.scores.T, wanted, strict=True):
                rows = np.argsort(-scores)[: np.count_nonzero(scores)]
                np.testing.assert_allclose(found.boxes[rows], boxes, atol=0.05)


@pytest.mark.parametrize(
    ("family", "settings", "cause"),
    [
        ("RF-DETR", dict(input_size=(70, 70)), "cannot take an input of 70x70"),
        ("D-FINE", dict(input_size=(100, 100)), "set the detector's input_size"),
        ("RT-DETR", dict(input_size="big"), "a width and a height"),
        ("RT-DETR", dict(input_size=(64, 64), input_pixels=4096), "not both"),
        ("RT-DETR", dict(min_score=30), "min_score is a number up to 1"),
        ("YOLOS", dict(target="persons"), "the nearest are person"),
        ("OWLv2", dict(input_pixels=4096), "set input_size"),
        ("OWLv2", dict(prompt="a photo"), "where the target goes"),
        ("OWLv2", dict(target="very " * 20 + "tall person"), "at most 32 tokens"),
    ],
)
def test_a_bad_setting_gets_one_line(family, settings, cause, saved, video, tmp_path):
    assert cause in error_of(*command(video, tmp_path, saved(family), **settings))
