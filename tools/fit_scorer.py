"""Fit the zero-shot scorer's calibration, and check it by leaving out one scene at a time.

Run tools/test.py on the scenes first: this reads the indexes in its results folder.
"""

import argparse
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import minimize

from mmcrmot.datasets.own_scenes import OwnScenes
from mmcrmot.engine.building import model_of_recipe
from mmcrmot.evaluation import score_scene
from mmcrmot.evaluation.cross_view import cross_view_score
from mmcrmot.io.index import Index
from mmcrmot.io.labels import read_labels
from mmcrmot.models.scorers.attribute_scorer import AttributeScorer
from mmcrmot.models.scorers.calibration import SIGLIP2_BASE, Calibration, Margins, probabilities
from mmcrmot.structures import Answer, Labels, SceneResult, Tracks
from mmcrmot.terminal import short_errors

# Every kind of check starts from the same lenient line, and leaves it as far as the data demands.
PRIOR = (1.2, 2.0)
PRIOR_SPREAD = (0.6, 1.5)


@dataclass(frozen=True)
class Case:
    """A scene's identities, with each sentence's margins and how far each identity is meant."""

    name: str
    labels: Labels
    tracks: Tracks
    ids: np.ndarray
    margins: list[Margins]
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
    tracks, evidence = Tracks(**index.require("tracks")), index.require("evidence")
    ids = np.unique(evidence["ids"])
    own = [tracks.of_ids([identity]) for identity in ids]
    sizes = np.array([len(rows) for rows in own])

    def share_in(truth: Tracks) -> np.ndarray:
        return (
            np.array([cross_view_score(truth, rows, labels.num_views, "paper").tp for rows in own])
            / sizes
        )

    labelled = share_in(labels.tracks)
    meant = [
        np.minimum(share_in(query.tracks) / np.maximum(labelled, 1e-9), 1)
        for query in labels.queries
    ]
    margins = scorer.measure(
        evidence, scorer.encode_texts([query.text for query in labels.queries])
    )
    # Unlabelled boxes count only where a sentence means nobody at all. Fragments matter little.
    known = [labelled if len(query.tracks) else np.ones(len(ids)) for query in labels.queries]
    weights = np.array(known) * np.minimum(sizes / 50, 1)
    return Case(name, labels, tracks, ids, margins, meant, weights)


def fit(cases: list[Case], miss_cost: float) -> Calibration:
    def constants(values: np.ndarray) -> Calibration:
        return dict(zip(SIGLIP2_BASE, values.reshape(-1, 2).tolist(), strict=True))

    def loss(values: np.ndarray) -> float:
        calibration = constants(values)
        total = np.square((values.reshape(-1, 2) - PRIOR) / PRIOR_SPREAD).sum() / 2
        for case in cases:
            fits = np.array([probabilities(margins, calibration) for margins in case.margins])
            fits, meant = 0.002 + 0.996 * fits, np.array(case.meant)  # some labels are wrong
            total -= (
                case.weights * (miss_cost * meant * np.log(fits) + (1 - meant) * np.log(1 - fits))
            ).sum()
        return total

    start = np.tile(PRIOR, len(SIGLIP2_BASE))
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
        f"{title:42} CVRIDF1 {np.mean(idf1):.1f} {np.round(idf1, 1)}  "
        f"CVRMA {np.mean(accuracy):.1f}  nobody {sum(empty)} of {len(empty)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", help="a folder of labelled scenes")
    parser.add_argument("results", type=Path, help="the results folder of tools/test.py")
    parser.add_argument("--fitting", type=Path, help="a folder of <scene>.json: more sentences")
    parser.add_argument("--held-out", type=Path, help="the same, only to report on")
    parser.add_argument("--miss-cost", type=float, default=2, help="against a wrong person's 1")
    args = parser.parse_args()

    scenes = OwnScenes(args.scenes).labelled_scenes()
    indexes = [Index(args.results / scene.name / "index") for scene in scenes]
    scorer = model_of_recipe(indexes[0].manifest()["recipe"]).scorer
    sets = {
        "own": [
            load_case(s.name, s.labels, i, scorer) for s, i in zip(scenes, indexes, strict=True)
        ]
    }
    for title, folder in (("fitting", args.fitting), ("held-out", args.held_out)):
        if folder:
            sets[title] = [
                load_case(
                    s.name,
                    labels_with(Path(args.scenes, s.name), folder / f"{s.name}.json"),
                    i,
                    scorer,
                )
                for s, i in zip(scenes, indexes, strict=True)
            ]
    fitted_on = sets["own"] + sets.get("fitting", [])
    calibration = fit(fitted_on, args.miss_cost)
    without = [fit([c for c in fitted_on if c.name != s.name], args.miss_cost) for s in scenes]
    print(f"calibration={calibration}")
    for title, cases in sets.items():
        report(
            f"{title} sentences, the config's constants", cases, [scorer.calibration] * len(cases)
        )
        report(f"{title} sentences, these constants", cases, [calibration] * len(cases))
        report(f"{title} sentences, scene left out", cases, without)


if __name__ == "__main__":
    with short_errors():
        main()
