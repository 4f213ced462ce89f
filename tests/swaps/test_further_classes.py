"""A class that a sentence asks for gets the boxes that it would as the config's target."""

import shutil

import numpy as np
import pytest
from commands import error_of, run
from swapping import first_detections, swapped
from tiny_detectors import write_detector
from tiny_mmdet import write_zoo_files

from mmcrmot.index.classes import class_indexes
from mmcrmot.index.store import Index
from mmcrmot.models.detectors.networks import ScalableNetwork

EVERY_BOX = dict(backend=None, min_score=0.01, finds_turns=False)


def further(folder, name):
    return next(class_indexes(Index(folder / "out/index"))[name].observations()).detections


@pytest.mark.parametrize("family", ["DETR", "OWLv2", "MMDetection"])
def test_a_query_adds_a_class(family, video, tmp_path):
    if family == "MMDetection":
        detector = dict(_delete_=True, type="MMDetDetector", **write_zoo_files(tmp_path, 3))
    else:
        detector = dict(model=write_detector(family, tmp_path / "model")) | EVERY_BOX
    run(*swapped(video, tmp_path, detector=detector | dict(target="car")))
    wanted, query = first_detections(tmp_path), ("query", tmp_path / "out", "--no-video")
    run(*query, "--text", "a man in red", *["--trust"] * (family == "MMDetection"))
    people = further(tmp_path, "person")
    shutil.rmtree(tmp_path / "out")

    run(*swapped(video, tmp_path, detector=detector))
    if family == "MMDetection":  # its config is a program
        assert "--trust" in error_of(*query, "--text", "red cars")
    run(*query, "--text", "red cars", "--trust")
    assert len(wanted) + len(people)
    np.testing.assert_array_equal(further(tmp_path, "car").boxes, wanted.boxes)
    np.testing.assert_array_equal(first_detections(tmp_path).boxes, people.boxes)


def test_classes_share_the_passes_on_whole_frames(video, tmp_path, monkeypatch):
    passes, find = [], ScalableNetwork.find
    monkeypatch.setattr(ScalableNetwork, "find", lambda *given: passes.append(1) or find(*given))
    model = write_detector("DETR", tmp_path / "model")
    detector = dict(model=model, input_pixels=320 * 240, focus=None, crowd=None) | EVERY_BOX
    run(*swapped(video, tmp_path, detector=detector))
    alone, wanted = len(passes), first_detections(tmp_path)
    shutil.rmtree(tmp_path / "out")
    run(*swapped(video, tmp_path, detector=detector), "--text", "red cars")
    assert len(passes) == 2 * alone and len(further(tmp_path, "car")) + len(wanted)
    np.testing.assert_array_equal(first_detections(tmp_path).boxes, wanted.boxes)
