"""The default config but for its detector: a woman walks right and stops, and a man stands."""

import json

import cv2
import numpy as np
import pytest
from media import write_video

from mmcrmot import CRMOTInferencer
from mmcrmot.apis.searcher import Searcher
from mmcrmot.io.formats.mot import write_tracks
from mmcrmot.io.labels import read_labels
from mmcrmot.io.views import FrameReader, open_view
from mmcrmot.structures import Tracks
from mmcrmot.structures.boxes import crop_box

RATE, FRAMES, WIDTH, HEIGHT = 5, 30, 60, 150
# The labelled id and a frame that shows them whole, and where they are in each frame of the clip.
PEOPLE = {(19, 106): np.minimum(20 + 24 * np.arange(FRAMES), 380), (23, 63): np.full(FRAMES, 540)}
HER = "the woman in a green jacket"


@pytest.fixture(scope="module")
def out(test_data, tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("walk"), test_data / "footage/mot16_09"
    truth, clip = read_labels(source).tracks, np.full((FRAMES, 200, 640, 3), 150, np.uint8)
    clip[:, :10], parts = 235, []
    with FrameReader(open_view(source / "view1.mp4")) as reader:
        for (identity, frame), lefts in sorted(PEOPLE.items(), key=lambda item: item[0][1]):
            (own,) = truth.boxes[(truth.ids == identity) & (truth.frames == frame)]
            crop = cv2.resize(crop_box(reader.read(frame), own), (WIDTH, HEIGHT))
            for picture, left in zip(clip, lefts, strict=True):
                picture[20 : 20 + HEIGHT, left : left + WIDTH] = crop
            boxes = lefts[:, None] * (1, 0, 1, 0) + (0, 20, WIDTH, 20 + HEIGHT)
            parts.append(Tracks.build(0, np.arange(FRAMES) + 1, identity, boxes))
    write_tracks(folder / "boxes.txt", Tracks.concat(parts).sorted())
    detector = {"_delete_": True, "type": "FileDetector", "files": [str(folder / "boxes.txt")]}
    inferencer = CRMOTInferencer(cfg_options={"model.detector": detector})
    video = write_video(folder / "hall.mp4", clip, RATE)
    inferencer(video, f"{HER} walking to the right", folder / "out", video=False)
    return folder / "out"


@pytest.fixture(scope="module")
def search(out):
    return Searcher(out).search


def test_the_files_and_the_report_follow_the_chosen_rows(out):
    (entry,) = json.loads((out / "results.json").read_text())["queries"]
    assert entry["read_as"] == "woman; green jacket; walking right"
    ((span,),) = (identity["spans"] for identity in entry["identities"])
    assert span["start"] == 0 and span["end"] == pytest.approx(3.2, abs=0.5)
    frames = np.loadtxt(out / entry["folder"] / "view1.txt", delimiter=",")[:, 0]
    assert frames.tolist() == list(range(1, round(RATE * span["end"]) + 1))
    assert f"view 1 0:00.0\N{EN DASH}0:0{span['end']:.1f}" in (out / "report.html").read_text(
        "utf-8"
    )


def test_conditions_combine_with_appearance(search):
    her, standing = search(HER), search(f"{HER}, not walking")
    assert standing.identities == her.identities and 0 < len(standing.tracks) < len(her.tracks)
    assert not search("a man walking").identities
    beside = search(f"someone to the right of {HER}")
    assert len(beside.identities) == 1 and not beside.identities.keys() & her.identities.keys()
    assert len(search("people standing", top=1).identities) == 1


def test_unknown_words_get_a_known_meaning_or_none(search):
    assert search("people who are trudging").read_as == search("people walking").read_as
    assert search("a laughing man").read_as.startswith("man; like")


def test_a_condition_does_not_answer_what_means_nobody(search):
    for text in ("a giraffe on the left", "parked cars", "a conniving woman walking"):
        assert not search(text).identities
    assert "only 1 (hall)" in search("people in view 3").refusal
