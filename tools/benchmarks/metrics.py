"""Time the metrics against the trackeval package, on the same rows, in one run.

Both sides start from rows in memory and compute their own overlaps. Sorting the rows into
trackeval's per-frame lists is not timed.
"""

import argparse
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from trackeval.datasets._base_dataset import _BaseDataset
from trackeval.metrics import CLEAR, HOTA, Identity

from mmcrmot.evaluation import HotaScore, cross_view_score, hota_score
from mmcrmot.evaluation.hota_folders import read_hota_pairs
from mmcrmot.evaluation.predictions import PredictionReader
from mmcrmot.io.labels import read_labels
from mmcrmot.structures import Tracks
from mmcrmot.structures.tracks import group_rows

_QUIET = {"PRINT_CONFIG": False}


def trackeval_rows(truth: Tracks, predicted: Tracks, num_views: int = 1) -> dict[str, Any]:
    """One sequence as trackeval holds it: views interleaved, frames with no box left out."""
    sides = {"gt": truth, "tracker": predicted}
    slots = {side: dict(group_rows(t.frames * num_views + t.views)) for side, t in sides.items()}
    steps = sorted(slots["gt"].keys() | slots["tracker"].keys())
    data: dict[str, Any] = {"num_timesteps": len(steps)}
    for side, tracks in sides.items():
        distinct, ids = np.unique(tracks.ids, return_inverse=True)
        rows = [slots[side].get(step, np.empty(0, int)) for step in steps]
        data[f"{side}_ids"] = [ids[part] for part in rows]
        data[f"{side}_dets"] = [tracks.boxes[part] for part in rows]
        data[f"num_{side}_ids"], data[f"num_{side}_dets"] = len(distinct), len(tracks)
    return data


def with_overlaps(data: dict[str, Any]) -> dict[str, Any]:
    frames = zip(data["gt_dets"], data["tracker_dets"], strict=True)
    overlaps = [_BaseDataset._calculate_box_ious(*boxes, "x0y0x1y1") for boxes in frames]
    return data | {"similarity_scores": overlaps}


def compare(name: str, ours: Callable[[], float], theirs: Callable[[], float], runs: int) -> None:
    seconds, scores = [], []
    for function in ours, theirs:
        times = []
        for _ in range(runs):
            start = time.process_time()
            score = function()
            times.append(time.process_time() - start)
        seconds.append(min(times))
        scores.append(score)
    if abs(scores[0] - scores[1]) > 1e-8:
        raise SystemExit(f"{name}: mmcrmot gives {scores[0]}, but trackeval {scores[1]}")
    print(
        f"{name} = {scores[0]:.4f}: mmcrmot {seconds[0]:.3f} s, trackeval {seconds[1]:.3f} s, "
        f"{seconds[1] / seconds[0]:.1f}x"
    )


def benchmark_cross_view(root: Path, runs: int) -> None:
    cases = []
    for folder in sorted((root / "gt/sorted_gt_test_In-domain").iterdir()):
        labels = read_labels(folder)
        answer = root / "Inference_results/CRTracker_In-domain" / folder.name
        predicted = PredictionReader("xyxy").read_views(answer, labels.tracks, labels.num_views)
        cases.append((labels.tracks, predicted, labels.num_views))
    sequences = [trackeval_rows(*case) for case in cases]

    def ours() -> float:
        return float(np.mean([cross_view_score(*case, "paper").cvidf1 for case in cases]))

    def theirs() -> float:
        scores = []
        for data in map(with_overlaps, sequences):
            CLEAR(dict(_QUIET)).eval_sequence(data)
            scores.append(100 * Identity(dict(_QUIET)).eval_sequence(data)["IDF1"])
        return float(np.mean(scores))

    compare("CRTrack in-domain, CVIDF1 and CVMA (paper); CVRIDF1", ours, theirs, runs)


def benchmark_hota(root: Path, runs: int) -> None:
    pairs = read_hota_pairs(root, root, PredictionReader())
    sequences = {name: trackeval_rows(*pair) for name, pair in pairs.items()}

    def ours() -> float:
        return HotaScore.pool(hota_score(*pair) for pair in pairs.values()).figures()["HOTA"]

    def theirs() -> float:
        metric = HOTA()
        scores = {name: metric.eval_sequence(with_overlaps(s)) for name, s in sequences.items()}
        return 100 * metric.combine_sequences(scores)["HOTA"].mean()

    compare("Refer-KITTI pairs; HOTA", ours, theirs, runs)


def main() -> None:
    archives = "crtrack/in_domain.tar.xz", "refer_kitti/transrmot_pairs.tar.xz"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {' and '.join(archives)}")
    parser.add_argument("--runs", type=int, default=3, help="the least CPU time is reported")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in archives:
            if not (args.data / name).is_file():
                parser.error(f"{args.data / name} does not exist")
            with tarfile.open(args.data / name) as archive:
                archive.extractall(scratch, filter="data")
        benchmark_cross_view(Path(scratch, "In-domain"), args.runs)
        benchmark_hota(Path(scratch, "results_epoch99"), args.runs)


if __name__ == "__main__":
    main()
