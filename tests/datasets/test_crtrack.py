import random
import shutil
import tarfile

import numpy as np
import pytest
from media import number_of, numbered_frames, write_images

from mmcrmot.datasets.crtrack import CRTrack
from mmcrmot.datasets.crtrack_descriptions import read_queries
from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.views import FrameReader
from mmcrmot.structures import Tracks

RED, BAG = "A man in a red coat", "A man in a green  coat, carrying a bag"


def write_split(root, domain="In", split="test", first=1, lists="tackled_text"):
    """One scene of two views and three frames. Its frames and two ids count from `first`."""
    folder = root / f"CRTrack_{domain}-domain"
    for view in (1, 2):
        name = f"Gate2_View{view}"
        sequence = folder / "images" / split / name
        write_images(sequence / "img1", numbered_frames(3), name + "_{:06d}.jpg", first)
        rows = [(first + f, first + i, 4 + 20 * i) for f in range(3) for i in range(2)]
        (sequence / "gt").mkdir()
        (sequence / "gt/gt.txt").write_text(
            "".join(f"{f},{i},{x},9,8,8,1,1,1\r\n" for f, i, x in rows)
        )
    texts = folder / "labels_with_ids_text" / split
    (texts / lists).mkdir(parents=True)
    lines = f"Gate2_{RED}.:{first},{first + 1}\r\n\r\nGate2_{BAG}.:{first + 1}"
    (texts / lists / "Gate2.txt").write_text(lines, encoding="utf-8-sig")
    return folder


def load(root, domain="in", split="test"):
    (item,) = CRTrack(str(root), domain, split).labelled_scenes()
    return item


def meanings(item):
    return {query.text: sorted(set(query.tracks.ids)) for query in item.labels.queries}


@pytest.mark.parametrize("lists", ["tackled_text", "trackled_text"])
@pytest.mark.parametrize("root", [".", "CRTrack", "CRTrack/CRTrack_In-domain"])
def test_every_spelling_and_root(tmp_path, root, lists):
    write_split(tmp_path / "CRTrack", lists=lists)
    item = load(tmp_path / root)
    assert (item.name, item.labels.num_views, len(item.labels.tracks)) == ("Gate2", 2, 12)
    assert meanings(item) == {RED: [1, 2], BAG: [2]}


def test_cross_domain_frames_and_ids_count_from_zero(tmp_path):
    write_split(tmp_path)
    write_split(tmp_path, "Cross", first=0)
    item = load(tmp_path, "cross")
    assert item.scene.step_at(0).frames == {0: 0, 1: 0}
    with FrameReader(item.scene.views[1]) as reader:
        assert number_of(reader.read(0)) == 1
    assert meanings(item) == {RED: [0, 1], BAG: [1]}


def test_views_align_by_frame_number_and_labels_without_images_are_reported(tmp_path):
    folder = write_split(tmp_path)
    (folder / "images/test/Gate2_View2/img1/Gate2_View2_000001.jpg").unlink()
    with pytest.warns(InputWarning, match="labels frame 1, but the images are of frames 2 to 3"):
        scene = load(tmp_path).scene
    assert [scene.step_at(tick).frames for tick in (0, 1)] == [{0: 1}, {0: 2, 1: 2}]


@pytest.mark.parametrize("suffix", ["", ".", ".:1,2", "._1,2"])
def test_a_sentences_own_ground_truth_wins(tmp_path, suffix):
    own = write_split(tmp_path) / f"labels_with_ids_text/test/gt_test/Gate2_{RED}{suffix}/gt"
    own.mkdir(parents=True)
    (own / "View1.txt").write_text("1,1,4,9,8,8,1,1,1\n")
    (own / "View2.txt").write_text("")
    assert meanings(load(tmp_path)) == {RED: [1], BAG: [2]}


def test_each_persons_first_training_sentence_stays_first(tmp_path):
    lists = write_split(tmp_path, split="train") / "labels_with_ids_text/train/gt_train"
    lists.mkdir()
    (lists / "Gate2.txt").write_text(f"1:{RED}.\n2:{BAG}.\n2:{RED}.\n")
    assert list(meanings(load(tmp_path, split="train")).items()) == [(BAG, [2]), (RED, [1, 2])]


@pytest.mark.parametrize(
    ("removed", "message"),
    [
        ("images/test/Gate2_View1", "has no Gate2_View1"),
        ("images/test/Gate2_View1/gt", "gt.txt"),
        ("images/test/Gate2_View1/img1/Gate2_View1_000002.jpg", "where frame 2 should be"),
        ("labels_with_ids_text", "has no sentence for Gate2"),
        ("images", "found no scene"),
        ("", "holds no folder CRTrack_In-domain"),
    ],
)
def test_a_missing_part_is_named(tmp_path, removed, message):
    path = write_split(tmp_path) / removed
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    with pytest.raises(InputError, match=message):
        load(tmp_path)


@pytest.mark.parametrize(
    "line", ["no scene", f"Gate2_{RED}.", f"Gate2_{RED}.:" + "9" * 5000], ids=len
)
def test_a_bad_line_is_located(tmp_path, line):
    (write_split(tmp_path) / "labels_with_ids_text/test/tackled_text/Gate2.txt").write_text(line)
    with pytest.raises(InputError, match=r"Gate2\.txt, line 1"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("tackled_text", f"Gate2_{RED}.:1,2\nGate2_{BAG}.:2\n"),
        ("gt_train", f"1:{RED}.\n1:{BAG}.\n2:{BAG}.\n2:{RED}.\n"),
    ],
)
def test_damaged_lines_give_sentences_or_an_input_error(tmp_path, name, lines):
    rng, outcomes = random.Random(0), set()
    pieces = [*(bytes([byte]) for byte in b":_,. \n\r-019\x00\xff"), b"", b"9" * 30, b"9" * 5000]
    path, tracks = tmp_path / name / "Gate2.txt", Tracks.build(0, 1, [1, 2], [(0, 0, 5, 5)] * 2)
    path.parent.mkdir()
    for _ in range(500):
        data = bytearray(lines.encode())
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 3)] = rng.choice(pieces)
        path.write_bytes(data)
        try:
            queries = read_queries(tmp_path, "Gate2", tracks)
        except InputError as error:
            assert "Gate2" in str(error) and "\n" not in str(error)
            outcomes.add("refused")
        else:
            assert queries and all(query.text for query in queries)
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


def test_there_is_no_cross_domain_training_set(tmp_path):
    with pytest.raises(InputError, match="cross/test"):
        CRTrack(str(tmp_path), "cross", "train")


@pytest.mark.reference
@pytest.mark.filterwarnings("ignore::mmcrmot.errors.InputWarning")
def test_the_real_in_domain_sentences(test_data, tmp_path):
    with tarfile.open(test_data / "data/crtrack/in_domain.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    (tmp_path / "In-domain/gt/sorted_gt_test_In-domain").rename(tmp_path / "gt_test")
    table = (test_data / "data/crtrack/descriptions.txt").read_text().splitlines()
    expected = {
        (scene, text): sorted(map(int, ids.split(",")))
        for split, scene, ids, text in (line.split("\t") for line in table)
        if split == "in_domain"
    }
    found = {
        (scene, query.text): np.unique(query.tracks.ids).tolist()
        for scene in ("Circle", "Gate2", "Side")
        for query in read_queries(tmp_path, scene, Tracks.empty())
    }
    assert len(found) == 40
    assert found == expected
