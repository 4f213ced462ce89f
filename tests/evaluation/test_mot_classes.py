import numpy as np
import pytest
import trackeval
from scoring import eval_json

from mmcrmot.errors import InputWarning
from mmcrmot.io.labels import read_labels

FRAMES = 8


def crowd(rng, count):
    """Rows of frame, id and box, so close together that boxes compete for their matches."""
    frames, ids = np.argwhere(rng.random((FRAMES, count)) < 0.8).T + 1
    corners = rng.normal(60, 5, (len(ids), 2)) + rng.choice([0, 25, 50], (len(ids), 1))
    return np.c_[frames, ids, corners, rng.uniform(35, 45, corners.shape)]


def save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, rows, "%.6g", ",")


@pytest.mark.parametrize("benchmark", ["MOT17", "MOT20"])
@pytest.mark.parametrize("seed", range(5))
def test_raw_ground_truth_scores_as_in_trackeval(tmp_path, benchmark, seed):
    rng, name = np.random.default_rng(seed), f"{benchmark}-01"
    truth, predicted = crowd(rng, 20), crowd(rng, 12)
    classes = np.where(truth[:, 1] > 13, 1, truth[:, 1])
    truth = np.c_[truth, truth[:, 1] > 13, classes, rng.random(len(truth))]
    predicted = np.c_[predicted, np.tile([1, -1, -1, -1], (len(predicted), 1))]
    for file in ("gt.txt", "view1.txt"):
        save(tmp_path / "gt" / name / "gt" / file, truth)
    for file in (f"{name}.txt", "view1.txt", f"{name}/gt/predict.txt"):
        save(tmp_path / "pred/data" / file, predicted)

    settings = dict(GT_FOLDER=str(tmp_path / "gt"), TRACKERS_FOLDER=str(tmp_path))
    settings |= dict(TRACKERS_TO_EVAL=["pred"], SEQ_INFO={name: FRAMES}, SKIP_SPLIT_FOL=True)
    dataset = trackeval.datasets.MotChallenge2DBox(settings | dict(BENCHMARK=benchmark))
    data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("pred", name), "pedestrian")
    identity = trackeval.metrics.Identity().eval_sequence(data)
    hota = trackeval.metrics.HOTA().eval_sequence(data)["HOTA"].mean()

    assert data["num_tracker_dets"] < len(predicted)
    report = eval_json(tmp_path / "gt" / name, tmp_path / "pred/data")
    assert report["CVIDF1"] == pytest.approx(100 * identity["IDF1"])
    report = eval_json(tmp_path / "gt", tmp_path / "pred/data", "--metric", "hota")
    assert report["HOTA"] == pytest.approx(100 * hota)


def counted_ids(folder, *endings):
    (folder / "gt").mkdir(exist_ok=True)
    rows = (f"1,{number},50,50,9,9,{ending}\n" for number, ending in enumerate(endings, 1))
    (folder / "gt/view1.txt").write_text("".join(rows))
    return read_labels(folder).tracks.ids.tolist()


def test_only_motchallenges_columns_are_read_as_classes(tmp_path):
    with pytest.warns(InputWarning, match="left out 1 boxes"):
        assert counted_ids(tmp_path, "1,1,0.5", "1,3,1") == [1]
    assert counted_ids(tmp_path, "0,7,1", "0,3,1") == []
    assert counted_ids(tmp_path, "1,3,1", "1,4,1", "0,3,1") == [1, 2]  # vehicles are the target
    assert counted_ids(tmp_path, "1,1,-1,-1", "1,3,-1,-1") == [1, 2]
    assert counted_ids(tmp_path, "1,1,7.5,0", "1,3.2,0.5,0") == [1, 2]  # positions in the world
    assert counted_ids(tmp_path, "0.9,1,1", "0.8,3,1") == [1, 2]
