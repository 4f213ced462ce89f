import numpy as np
import pytest
from tiny_crtracker import QUERIES, film
from tiny_rmot import write_refer_kitti

from mmcrmot.config import load_config
from mmcrmot.datasets.refer_kitti import KITTI, ReferKITTI
from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.views import read_frames

LABEL = "KITTI/labels_with_ids/image_02/0005/000001.txt"
RED = "expression/0005/red.json"


@pytest.fixture
def root(tmp_path):
    return write_refer_kitti(tmp_path, ["0005", "0011"], frames=3)


def first_scene(root, **options):
    return ReferKITTI(str(root), **options).labelled_scenes()[0]


def meanings(item):
    return {
        query.text: list(zip(query.tracks.frames, query.tracks.ids, strict=True))
        for query in item.labels.queries
    }


def test_image_k_is_frame_k_plus_one_with_its_own_boxes(root):
    item = first_scene(root)
    images, tracks = film(3, 0)
    assert (item.name, item.scene.tick_rate) == ("0005", 10)
    assert np.array_equal(list(read_frames(item.scene.views[0], [1, 2, 3])), images)
    assert item.labels.tracks.frames.tolist() == tracks.frames.tolist()
    np.testing.assert_allclose(item.labels.tracks.boxes, tracks.boxes, atol=1e-3)
    assert meanings(item)[QUERIES[2]["text"]] == [(1, 1), (1, 2), (2, 1), (3, 1)]


def test_ids_as_strings_and_images_without_labels(root):
    (root / LABEL).unlink()
    (root / RED).write_text('{"sentence": "red", "label": {"0": ["3"], "1": [3], "2": [3, 8]}}')
    assert meanings(first_scene(root))["red"] == [(1, 3), (3, 3)]


def test_a_seqmap_chooses_videos_and_sentences(root):
    (root / "seqmap.txt").write_text("0011+both,briefly\r\n\r\n0011+red\r\n")
    (item,) = ReferKITTI(str(root), seqmap=str(root / "seqmap.txt")).labelled_scenes()
    assert (item.name, list(meanings(item))) == ("0011", [QUERIES[2]["text"], QUERIES[0]["text"]])
    (root / "seqmap.txt").write_text("0011+absent")
    with pytest.raises(InputError, match=r"absent\.json"):
        first_scene(root, seqmap=str(root / "seqmap.txt"))


def test_in_plain_kitti_every_object_counts(root):
    (item,) = KITTI(str(root), scenes=[11]).labelled_scenes()
    assert [len(query.tracks) for query in item.labels.queries] == [9]


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        (LABEL, "0 1 0.1 0.1 0.2", "000001.txt, line 1: expected"),
        (LABEL, "\n0 1 0.1 nan 0.2 0.2", "line 2: expected"),
        (LABEL, "0 1 100 50 20 40", "fractions"),
        (LABEL, "0 1 .1 .1 .2 .2\n0 1 .5 .1 .2 .2", "line 2: id 1 occurs twice"),
        (LABEL.replace("001.", "003."), "0 1 .1 .1 .2 .2", "has no image"),
        (RED, "{", "not valid JSON"),
        (RED, "[]", "red.json: expected"),
        (RED, '{"sentence": "", "label": {}}', "red.json: expected"),
        (RED, '{"sentence": "red", "label": {"0": "12"}}', "red.json: expected"),
    ],
)
def test_bad_files_are_named(root, path, text, message):
    (root / path).write_text(text)
    with pytest.raises(InputError, match=message):
        first_scene(root)


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        (LABEL, "0 1 .1 .1 -.2 .2", "line 1: the box has zero or negative size"),
        (RED, '{"sentence": "red", "label": {"0": [40]}}', "another version"),
    ],
)
def test_odd_files_are_reported(root, path, text, message):
    (root / path).write_text(text)
    with pytest.warns(InputWarning, match=message):
        first_scene(root)


def test_a_missing_image_does_not_shift_the_rest(root):
    (root / "KITTI/training/image_02/0005/000001.png").unlink()
    with pytest.raises(InputError, match="where image 000001 should be"):
        first_scene(root)


@pytest.mark.reference
@pytest.mark.parametrize(("name", "version", "videos"), [("", "v1", 18), ("-v2", "v2", 21)])
def test_the_splits_are_the_benchmarks(test_data, name, version, videos):
    config = load_config(f"temprmot_refer-kitti{name}")
    listed = (test_data / f"data/refer_kitti/seqmap_{version}.txt").read_text().split()
    tested, trained = config.test_videos, config.train_videos
    assert tested == sorted({line[:4] for line in listed})
    assert len({*tested, *trained}) == len(tested) + len(trained) == videos
