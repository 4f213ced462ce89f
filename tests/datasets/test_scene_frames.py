import json

import numpy as np
import pytest
from damage import DAMAGES
from media import number_of, numbered_frames, write_video
from PIL import Image
from tiny_crtracker import COLOURS, SIZE, write_scene

from mmcrmot.config import load_config
from mmcrmot.datasets.frame_samplers import FrameBatches, FrameSampler
from mmcrmot.datasets.frames import Draw, SceneFrames
from mmcrmot.engine.browsing import save_samples
from mmcrmot.errors import InputError, InputWarning

PACK = dict(type="PackCenterTargets")
AUGMENTED = [dict(type="JitterColour"), dict(type="JitterGeometry"), PACK]


def frames_of(root, pipeline=(), frames=None, **options):
    scenes = dict(type="OwnScenes", data_root=str(root), frames=frames)
    return SceneFrames(scenes, pipeline, **options)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("scenes")
    write_scene(root / "a", frames=5, views=3)
    write_scene(root / "b", frames=4, views=2)
    queries = [{"text": "a man in a RED coat", "ids": [3]}, {"text": "A cyclist.", "ids": []}]
    (root / "b/queries.json").write_text(json.dumps(queries))
    return root


def test_people_are_numbered_apart_in_each_scene_and_view(root):
    dataset = frames_of(root)
    people = dataset.people
    assert (len(dataset), people.num_identities, people.num_view_identities) == (23, 6, 15)
    for index in range(len(dataset)):
        item = dataset[index]
        for box, row in zip(item["gt_bboxes"].astype(int), item["gt_rows"], strict=True):
            assert tuple(item["img"][box[1], box[0]]) == COLOURS[people.identities[row] % 3 + 1]


def test_a_sentence_is_judged_only_in_its_own_scenes(root):
    people = frames_of(root).people
    assert len(people.sentences) == 4
    assert people.judged.astype(int).tolist() == [[1, 1, 1, 0]] * 3 + [[1, 0, 0, 1]] * 3
    assert np.argwhere(people.fits).tolist() == [[0, 0], [0, 2], [1, 1], [1, 2], [5, 0]]
    assert people.first_sentences.tolist() == [0, 1, -1, -1, -1, 0]


def test_video_frames_are_saved_once_and_keep_their_numbers(tmp_path):
    write_video(tmp_path / "scene/view1.mp4", numbered_frames(12))
    (tmp_path / "scene/gt").mkdir()
    (tmp_path / "scene/gt/view1.txt").write_text("6,1000000,4,4,9,9\n")
    options = dict(frames=(5, 8), frame_cache=str(tmp_path / "cache"))
    dataset = frames_of(tmp_path / "scene", **options)
    assert [number_of(dataset[index]["img"]) for index in range(4)] == [5, 6, 7, 8]
    assert [len(dataset[index]["gt_rows"]) for index in range(4)] == [0, 1, 0, 0]
    assert dataset.people.num_identities == 1

    saved = {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/*/*.jpg")}
    frames_of(tmp_path / "scene", **options)
    assert len(saved) == 4
    assert saved == {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/*/*.jpg")}
    wanted = [dataset[index]["img"] for index in range(4)]
    for damage, path in zip(DAMAGES, saved, strict=False):
        damage(path)
    np.testing.assert_array_equal([dataset[index]["img"] for index in range(4)], wanted)
    write_video(tmp_path / "scene/view1.mp4", numbered_frames(13)[1:])
    assert number_of(frames_of(tmp_path / "scene", **options)[0]["img"]) == 6


def test_useless_boxes_are_left_out_and_ignored_ones_masked(tmp_path):
    write_scene(tmp_path, frames=2, views=1)
    (tmp_path / "queries.json").unlink()
    rows = ["1,1,8,8,0,20", "1,2,8,8,-4,20", "1,3,-50,8,20,20", "1,4,-18,8,20,20"]
    (tmp_path / "gt/view1.txt").write_text("\n".join(rows))
    (tmp_path / "ignore").mkdir()
    (tmp_path / "ignore/view1.txt").write_text("2,1,40,16,8,12\n")
    with pytest.warns(InputWarning):
        dataset = frames_of(tmp_path, [PACK])
    first, second = (dataset[index]["data_samples"] for index in (0, 1))
    assert first.gt_instances.cells.tolist() == [[0, 4]]
    assert first.heatmap[4, 0] == 1 and not first.ignored.any()
    assert not second.heatmap.any()
    assert second.ignored[4:7, 10:12].all() and second.ignored.sum() == 6


def test_frames_without_anybody_are_refused(tmp_path):
    write_scene(tmp_path, frames=3, views=1)
    (tmp_path / "queries.json").unlink()
    (tmp_path / "gt/view1.txt").write_text("1,1,8,8,9,20\n")
    with pytest.raises(InputError, match="no labelled box"):
        frames_of(tmp_path, frames=(2, 3))


def test_augmented_boxes_stay_on_their_people(root):
    dataset = frames_of(root, [dict(type="JitterGeometry", shift=0.4)])
    dropped = 0
    for seed in range(40):
        item = dataset[Draw(seed % len(dataset), (seed,))]
        dropped += len(item["ignored_bboxes"])
        assert len(item["gt_bboxes"]) + len(item["ignored_bboxes"]) == 3
        for box, row in zip(item["gt_bboxes"], item["gt_rows"], strict=True):
            colour = COLOURS[dataset.people.identities[row] % 3 + 1]
            ys, xs = np.nonzero(np.abs(item["img"] - np.array(colour)).sum(axis=2) < 60)
            painted = (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)
            np.testing.assert_allclose(np.clip(box, 0, SIZE * 2), painted, atol=2.5)
    assert dropped


def test_augmentation_depends_only_on_the_draw(root):
    dataset = frames_of(root, AUGMENTED)
    first, again, other = (dataset[Draw(3, (seed,))]["inputs"] for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


def test_colour_jitter_scales_brightness_and_keeps_hue(root):
    darker = dict(type="JitterColour", saturation=(1, 1), brightness=(0.5, 0.5))
    original, changed = frames_of(root)[0]["img"], frames_of(root, [darker])[0]["img"]
    np.testing.assert_allclose(changed, original / 2, atol=3)


def test_an_epoch_shows_each_frame_once_in_a_new_order(root):
    sampler = FrameSampler(frames_of(root), seed=0)
    batches = FrameBatches(sampler, batch_size=4)
    first = list(batches)
    assert list(batches) == first and len(first) == len(batches) == 5
    assert len({draw.frame for batch in first for draw in batch}) == 20
    sampler.set_epoch(1)
    assert not {draw.seed for batch in first for draw in batch} & {
        d.seed for d in next(iter(batches))
    }


def test_synchronised_batches_hold_whole_moments(root):
    moments = [{f, 5 + f, 10 + f} for f in range(5)] + [{15 + f, 19 + f} for f in range(4)]
    sampler = FrameSampler(frames_of(root), seed=0, synchronised=True)
    batches = [{draw.frame for draw in batch} for batch in FrameBatches(sampler, batch_size=7)]
    assert len(batches) == 4
    for batch in batches:
        whole = [moment for moment in moments if moment <= batch]
        assert len(whole) == 2 and set().union(*whole) == batch
    for size, message in {2: "a moment has 3 views", 99: "does not fill one batch"}.items():
        with pytest.raises(InputError, match=message):
            FrameBatches(sampler, size)


def test_samples_are_drawn_into_a_new_folder_only(root, tmp_path):
    config = load_config("crtracker_small", {"data_root": str(root)})
    paths = save_samples(config, tmp_path / "out", count=3, seed=0)
    assert sorted(paths) == sorted((tmp_path / "out").iterdir()) and len(paths) == 3
    assert Image.open(paths[0]).size == config.input_size
    with pytest.raises(InputError, match="not empty"):
        save_samples(config, tmp_path, count=3, seed=0)
