"""Fit the zero-shot scorer's calibration, and check it by leaving out one scene at a time.

Run tools/test.py on the scenes first: this reads the indexes in its results folder.
"""

import argparse
import shutil
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import minimize

from mmcrmot.datasets.own_scenes import OwnScenes
from mmcrmot.engine.recipes import model_of_recipe
from mmcrmot.errors import InputError
from mmcrmot.evaluation import score_scene
from mmcrmot.evaluation.cross_view import cross_view_score
from mmcrmot.evaluation.scenes import drop_ignored
from mmcrmot.index.migration import readable
from mmcrmot.index.store import Index
from mmcrmot.io.labels import read_labels
from mmcrmot.models.scorers.attribute.calibration import (
    SIGLIP2_BASE,
    Calibration,
    QueryMargins,
    probabilities,
)
from mmcrmot.models.scorers.attribute.scorer import AttributeScorer
from mmcrmot.structures import Answer, Labels, SceneResult, Tracks
from mmcrmot.terminal import short_errors

# Every curve starts from the same lenient line, and leaves it as far as the data demands.
# Hints and the relative score only add to the margins, and start small.
PRIOR = {kind: (1.2, 2.0, 0.7)[: len(values)] for kind, values in SIGLIP2_BASE.items()}
SPREAD = {kind: (0.6, 1.5, 0.6)[: len(values)] for kind, values in SIGLIP2_BASE.items()}
PRIOR["rivalry"], SPREAD["rivalry"] = (0.7, 0.7), (0.6, 0.6)


@dataclass(frozen=True)
class Case:
    """A scene's identities, with each sentence's margins and how far each identity is meant."""

    name: str
    labels: Labels
    tracks: Tracks
    ids: np.ndarray
    margins: list[QueryMargins]
    meant: list[np.ndarray]
    weights: np.ndarray


def labels_with(scene: Path, sentences: Path) -> Labels:
    with TemporaryDirectory() as folder:
        shutil.copytree(
            scene,
            folder,
            dirs_exist_ok=True,
            ignore=shutil.ignore_patterns("view*.mp4", "queries.json"),
        )
        shutil.copy(sentences, Path(folder, "queries.json"))
        return read_labels(folder)


def load_case(name: str, labels: Labels, index: Index, scorer: AttributeScorer) -> Case:
    tracks, evidence = index.tracks().loaded(), index.evidence()
    if not len(tracks):
        raise InputError(f"nobody was tracked in {name}; leave that scene out")
    ids = np.unique(evidence["ids"])
    own = [tracks.of_ids([identity]) for identity in ids]
    sizes = np.array([len(rows) for rows in own])

    def share_in(truth: Tracks) -> np.ndarray:
        return (
            np.array([cross_view_score(truth, rows, labels.num_views, "paper").tp for rows in own])
            / sizes
        )

    # Loose boxes on the right person are no reason to score that person lower.
    labelled = np.maximum(share_in(labels.tracks), 0.5)
    meant = [np.minimum(share_in(query.tracks) / labelled, 1) for query in labels.queries]
    margins = scorer.measure(
        evidence, scorer.encode_texts([query.text for query in labels.queries])
    )
    # A mistake weighs what it costs its sentence: little for a fragment, nothing for ignored boxes.
    counted = np.array([len(drop_ignored(rows, labels)) for rows in own])
    weights = np.minimum([counted / max(len(query.tracks), 1) for query in labels.queries], 1)
    return Case(name, labels, tracks, ids, margins, meant, weights)


def fit(cases: list[Case], miss_cost: float, copies: int) -> Calibration:
    start, spread = (np.concatenate(list(table.values())) for table in (PRIOR, SPREAD))

    def constants(values: np.ndarray) -> Calibration:
        rest = iter(values.tolist())
        return {kind: tuple(islice(rest, len(prior))) for kind, prior in PRIOR.items()}

    def loss(values: np.ndarray) -> float:
        calibration = constants(values)
        total = np.square((values - start) / spread).sum() / 2
        for case in cases:
            fits = np.array([probabilities(margins, calibration) for margins in case.margins])
            fits, meant = 0.002 + 0.996 * fits, np.array(case.meant)  # some labels are wrong
            total -= (
                case.weights * (miss_cost * meant * np.log(fits) + (1 - meant) * np.log(1 - fits))
            ).sum() / copies
        return total

    return constants(minimize(loss, start, method="L-BFGS-B", options={"ftol": 1e-5}).x.round(2))


def report(title: str, cases: list[Case], calibrations: list[Calibration]) -> None:
    scores = []
    for case, calibration in zip(cases, calibrations, strict=True):
        chosen = [case.ids[probabilities(margins, calibration) >= 0.5] for margins in case.margins]
        answers = [Answer("", case.tracks.of_ids(ids), {}) for ids in chosen]
        scores.append(score_scene(SceneResult(case.tracks, answers), case.labels))
    idf1 = [np.mean([item.score.cvidf1 for item in scene.descriptions]) for scene in scores]
    accuracy = [
        np.mean([max(item.score.cvma, 0) for item in scene.descriptions]) for scene in scores
    ]
    empty = [was_empty for scene in scores for _, was_empty in scene.nobody]
    print(
        f"  {title:24} CVRIDF1 {np.mean(idf1):.1f} {np.round(idf1, 1)}  "
        f"CVRMA {np.mean(accuracy):.1f}  nobody {sum(empty)} of {len(empty)}"
    )


def load_cases(root: Path, results: Path, sentences: Path | None) -> list[Case]:
    """The scenes with their own sentences, or with those of a folder of <scene>.json."""
    cases = []
    for scene in OwnScenes(str(root)).labelled_scenes():
        labels, name = scene.labels, scene.name
        if sentences:
            labels = labels_with(root / name, sentences / f"{name}.json")
        index = readable(Index(results / name / "index"))
        cases.append(load_case(name, labels, index, scorer_of(results)))
    return cases


@cache
def scorer_of(results: Path) -> AttributeScorer:
    return model_of_recipe(
        readable(Index(min(results.glob("*/index")))).manifest()["recipe"]
    ).scorer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, help="a folder of labelled scenes")
    parser.add_argument("results", type=Path, help="the results folder of tools/test.py")
    parser.add_argument(
        "--copy",
        nargs=2,
        type=Path,
        action="append",
        default=[],
        metavar=("SCENES", "RESULTS"),
        help="the same scenes in another quality; repeat for more",
    )
    parser.add_argument("--fitting", type=Path, help="a folder of <scene>.json: more sentences")
    parser.add_argument("--held-out", type=Path, help="the same, only to report on")
    parser.add_argument("--miss-cost", type=float, default=1.5, help="against a wrong person's 1")
    args = parser.parse_args()

    versions = [(args.scenes, args.results), *args.copy]
    given = {"fitting": args.fitting, "held-out": args.held_out}
    sentences = {"own": None} | {title: folder for title, folder in given.items() if folder}
    sets = {
        (root, title): load_cases(root, results, folder)
        for root, results in versions
        for title, folder in sentences.items()
    }
    fitted_on = [
        case for (_, title), cases in sets.items() if title != "held-out" for case in cases
    ]
    calibration = fit(fitted_on, args.miss_cost, len(versions))
    print(f"calibration={calibration}")
    without = {
        name: fit([case for case in fitted_on if case.name != name], args.miss_cost, len(versions))
        for name in {case.name for case in fitted_on}
    }
    configured = scorer_of(args.results).calibration
    for (root, title), cases in sets.items():
        print(f"{root}, {title} sentences")
        report("the config's constants", cases, [configured] * len(cases))
        report("these constants", cases, [calibration] * len(cases))
        report("scene left out", cases, [without[case.name] for case in cases])


if __name__ == "__main__":
    with short_errors():
        main()
