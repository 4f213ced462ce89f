"""The class comes from the sentence. Here red is a person, and green and blue are cars."""

import json
import shutil
from copy import copy

import numpy as np
import pytest
import toy
from commands import answers, error_of, run

from mmcrmot import CRMOTInferencer, Searcher
from mmcrmot.config import load_config
from mmcrmot.engine.runner import run_test
from mmcrmot.io.formats.mot import read_tracks
from mmcrmot.registry import MODELS

BLUE_CAR, BOTH = "a blue car", "a person in red and the blue car"
OPTIONS = {"model.detector.type": "StreetDetector"}


@MODELS.register_module()
class StreetDetector(toy.ToyDetector):
    target = "person"
    seen = []  # noqa: RUF012
    ROWS = {"person": [0], "car": [1, 2], "horse": [1], "backpack": []}  # noqa: RUF012

    def possible_targets(self):
        return list(self.ROWS)

    def for_targets(self, targets):
        detectors = [copy(self) for _ in targets]
        for detector, target in zip(detectors, targets, strict=True):
            detector.target = target
        return detectors

    def detect(self, frames):
        self.seen.append(self.target)
        return [found[np.array(self.ROWS[self.target], int)] for found in super().detect(frames)]


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    return toy.write_scene(tmp_path_factory.mktemp("scenes") / "street", frames=30)


@pytest.fixture
def out(tmp_path):
    StreetDetector.seen.clear()
    return tmp_path / "out"


@pytest.fixture
def ask(track):
    def tracking(*texts, video=False, **views):
        options = ["--cfg-options", *(f"{key}={value}" for key, value in OPTIONS.items())]
        run(*track(*options, *asking(texts), *["--no-video"] * (not video), **views))

    return tracking


def asking(texts):
    return [part for text in texts for part in ("--text", text)]


def ids_in(folder, view=1):
    return set(read_tracks(folder / f"view{view}.txt").ids.tolist())


def chosen(out, text):
    entry = answers(out)[text]
    assert ids_in(out / entry["folder"]) == {item["id"] for item in entry["identities"]}
    return ids_in(out / entry["folder"])


def files(out):
    return {path.relative_to(out): path.read_text() for path in out.glob("[tq]*/**/view*.txt")}


def test_two_classes_share_an_answer_and_no_id(ask, out, capsys):
    ask(BOTH, BLUE_CAR, toy.RED, video=True)
    cars = out / "tracks/car"
    assert ids_in(out / "tracks") == chosen(out, toy.RED) == {1}
    assert ids_in(cars) == ids_in(cars, 2) == {1001, 1002}
    assert len(chosen(out, BLUE_CAR)) == 1
    assert chosen(out, BOTH) == {1} | chosen(out, BLUE_CAR)
    entry = answers(out)[BOTH]
    assert entry["unchecked"] == [] and all(item["spans"] for item in entry["identities"])
    assert (out / entry["folder"] / "mosaic.mp4").stat().st_size
    page = (out / "report.html").read_text()
    assert "id 1002</span> <bdi>car</bdi>" in page and 'alt="id 1002 in frame' in page
    assert "Every car" in capsys.readouterr().out


def test_sentences_about_people_track_nothing_else(ask, out):
    ask("a man in red with a horse", "a red backpack", "red, riding a horse", "a red bus")
    assert set(StreetDetector.seen) == {"person"}
    assert not [*out.glob("tracks/*/"), *out.glob("index/classes")]
    assert '"bus"' in answers(out)["a red bus"]["refusal"]


def test_every_way_in_gives_the_same_files(ask, out, videos, config, tmp_path):
    texts = [toy.RED, BOTH]
    ask(*texts)
    expected, inferencer = files(out), CRMOTInferencer(config, cfg_options=OPTIONS)

    inferencer(videos, texts[0], tmp_path / "later", video=False)
    assert Searcher(tmp_path / "later").search(BLUE_CAR).refusal  # it writes nothing
    StreetDetector.seen.clear()
    result = CRMOTInferencer.query(tmp_path / "later", texts[1], video=False)
    assert files(tmp_path / "later") == expected and set(StreetDetector.seen) == {"car"}
    assert Searcher(tmp_path / "later").search(BOTH, top=1).identities.keys() < set(
        result.answers[0].identities
    )

    in_memory = inferencer(videos, BOTH)
    assert in_memory.answers[0].identities == result.answers[0].identities
    assert in_memory.classes["car"].digest() == result.classes["car"].digest()

    scene = shutil.copytree(videos[0].parent, tmp_path / "data/street")
    (scene / "queries.json").write_text(json.dumps([{"text": t, "ids": [1]} for t in texts]))
    places = {"data_root": str(scene.parent), "work_dir": str(tmp_path / "runner")}
    run_test(load_config(config, OPTIONS | places))
    assert files(tmp_path / "runner/results/street") == expected


def test_a_new_class_needs_the_videos_and_an_indexed_one_does_not(ask, out, videos, tmp_path):
    ask(BLUE_CAR, views=[shutil.copy(video, tmp_path) for video in videos])
    (tmp_path / videos[0].name).unlink()
    message = error_of("query", out, "--text", "green horses")
    assert '"horse" is not tracked yet' in message and "moved or deleted" in message
    run("query", out, "--text", "green cars", "--no-video")
    assert chosen(out, "green cars") | chosen(out, BLUE_CAR) == {1001, 1002}


def test_edits_reach_every_class_and_are_undone_in_order(ask, out):
    ask(BOTH, "green horses")
    before, (car,) = files(out), chosen(out, BOTH) - {1}
    assert "different classes" in error_of("edit", out, "merge", 1, car)
    run("edit", out, "split", car, "--at", 1.5, "--no-video")
    run("edit", out, "drop", 1, "--no-video")
    assert chosen(out, BOTH) == {car, 1003}
    assert chosen(out, "green horses") == {2001}  # the same boxes as a car's, and not dropped
    ask()
    assert chosen(out, BOTH) == {car, 1003}
    run("edit", out, "undo", "--no-video")
    assert chosen(out, BOTH) == {1, car, 1003}
    run("edit", out, "undo", "--no-video")
    assert files(out) == before


def test_classes_follow_an_added_camera_and_are_mended(ask, out, videos):
    ask(BLUE_CAR, views=videos[:1])
    ask(toy.RED)
    assert ids_in(out / "tracks/car", 2) == {1001, 1002}
    expected = files(out)
    StreetDetector.seen.clear()
    shutil.rmtree(out / "index/classes/1/tracks")
    run("query", out, "--text", BLUE_CAR, "--no-video")
    for manifest in out.glob("index/classes/1/**/manifest.json"):
        manifest.unlink()  # as a run leaves it that is killed
    ask(BLUE_CAR)
    assert files(out) == expected and not StreetDetector.seen


def test_a_detector_without_the_class_takes_its_files_away(ask, track, out):
    ask(BLUE_CAR)
    run(*track("--no-video"))
    assert not (out / "tracks/car").exists()
    assert "classes" not in json.loads((out / "results.json").read_text())
