import numpy as np
import pytest
from tiny_crtracker import COLOURS, QUERIES, write_scene
from tiny_rmot import write_refer_kitti

from mmcrmot.datasets.frames import Draw
from mmcrmot.errors import InputError
from mmcrmot.registry import DATASETS

AUGMENTATION = [
    dict(
        type="Sometimes",
        transforms=[
            dict(type="ResizeClip", short_sides=(100, 128)),
            dict(type="CropClip", min_side=40, max_side=110),
        ],
    ),
    dict(type="ResizeClip", short_sides=(96, 128, 160), long_side=200),
    dict(type="PackClip"),
]


def clips(root, length, pipeline=(), kind="OwnScenes"):
    scenes = dict(type=kind, data_root=str(root))
    return DATASETS.build(
        dict(type="SceneClips", dataset=scenes, clip_length=length, pipeline=pipeline)
    )


def test_clips_cross_neither_gaps_nor_the_ends_of_videos(tmp_path):
    write_refer_kitti(tmp_path, ["0001", "0002"], frames=8)
    (tmp_path / "KITTI/labels_with_ids/image_02/0001/000002.txt").unlink()
    dataset = clips(tmp_path, 3, kind="ReferKITTI")
    # The first figure's top is at 6 + 2k in image k.
    shown = [dataset[at]["gt_bboxes"][::3, 1].round() / 2 - 3 for at in range(len(dataset))]
    assert [row.tolist() for row in shown] == [[k, k + 1, k + 2] for k in (3, 4, 5, *range(6))]


def test_a_sentence_refers_frame_by_frame(tmp_path):
    dataset = clips(write_refer_kitti(tmp_path, ["0001"], frames=2), 2, kind="ReferKITTI")
    drawn = [dataset[Draw(0, (seed,))] for seed in range(20)]
    flags = {clip["text"]: clip["gt_referred"].astype(int).tolist() for clip in drawn}
    expected = [[1, 0, 0, 1, 0, 0], [0, 1, 0, 0, 1, 0], [1, 1, 0, 1, 0, 0]]
    assert flags == {query["text"]: row for query, row in zip(QUERIES, expected, strict=True)}


def test_augmented_boxes_stay_on_their_people_in_every_frame(tmp_path):
    dataset = clips(write_scene(tmp_path), 3, AUGMENTATION)
    sizes, cut, lost = set(), 0, 0
    for seed in range(60):
        draw = Draw(seed % len(dataset), (seed,))
        images, sample = dataset[draw].values()
        assert np.array_equal(images, dataset[draw]["inputs"])
        size = np.array(images.shape[2:0:-1])
        sizes.add(tuple(size))
        objects = sample.gt_instances
        lost += 9 - len(objects)
        meant = next(query["ids"] for query in QUERIES if query["text"] == sample.text)
        for frame, image in enumerate(images):
            for person, colour in COLOURS.items():
                pixels = np.argwhere(np.abs(image - np.array(colour)).max(axis=2) < 40)[:, ::-1]
                own = objects[(objects.frame_ids == frame) & (objects.instances_id == person - 1)]
                if len(pixels):
                    centre, extent = own.bboxes.numpy().reshape(2, 2) * size
                    corners = np.array([centre - extent / 2, centre + extent / 2])
                    painted = [pixels.min(axis=0), pixels.max(axis=0) + 1]
                    np.testing.assert_allclose(corners.clip(0, size), painted, atol=4)
                    assert own.referred.item() == (person in meant)
                    cut += (corners < -1).any()
    assert len(sizes) > 10 and max(map(max, sizes)) == 200
    assert cut and lost  # boxes at the edge are not clipped, and those beyond it go


def test_data_without_a_clip_or_a_sentence_is_refused(tmp_path):
    write_scene(tmp_path, frames=3)
    with pytest.raises(InputError, match="no 4 consecutive frames"):
        clips(tmp_path, 4)
    with pytest.raises(InputError, match="clip_length is 1"):
        clips(tmp_path, 1)
    (tmp_path / "queries.json").unlink()
    with pytest.raises(InputError, match="no sentence"):
        clips(tmp_path, 2)
