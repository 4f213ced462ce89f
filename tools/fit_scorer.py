"""Fit the zero-shot scorer's calibration, and cross-validate it.

Each round leaves out one scene and as large a share of the people. Run tools/test.py on the scenes
first: this reads the indexes in its results folder.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from fitting.cases import Case
from fitting.people import people_cases, people_figures
from fitting.scenes import SceneCase, scene_case, scene_figures, with_sentences
from torch import Tensor

from mmcrmot.datasets.own_scenes import OwnScenes
from mmcrmot.engine.recipes import model_of_recipe
from mmcrmot.index.migration import readable
from mmcrmot.index.store import Index
from mmcrmot.io.formats.person_crops import read_people
from mmcrmot.models.scorers.attribute.calibration import Calibration
from mmcrmot.models.scorers.attribute.decision import probabilities
from mmcrmot.models.scorers.attribute.scorer import AttributeScorer
from mmcrmot.terminal import short_errors

# A Gaussian prior: every curve starts from one line, and leaves it as far as the data demands.
_CURVE, _CURVE_SPREAD = (1.2, 1.0, 0.8), (0.2, 1.5, 0.3)
# Nothing is labelled as failing these, so they are set.
_SET = {
    "person": (1.4, 3.5, 0.8),
    "garment": (0.7, 0.0, 0.8),
    "detail": (1.0, 0.5, 0.8),
    "hair colour": (1.1, 1.5, 0.8),
    "paint colour": (1.0, 2.5, 0.8),
    "class": (1.5, 4.0, 0.8),
    "facing": (2.0, 0.0, 0.8),
}
_DECISION, _DECISION_SPREAD = (5, 0.8, 5, 5, -1, 0.5), (1, 0.5, 1, 2, 2, 1)
_BIAS_SPREAD = 0.5
_MIN_USES = 20  # sentences that ask for a prompt, for it to get a bias
_RANKING = 0.3  # the weight of ranking the described person first


def prior(cases: Sequence[Case]) -> Calibration:
    uses = Counter(phrase for case in cases for phrase in case.asked)
    phrases = sorted(phrase for phrase, count in uses.items() if count >= _MIN_USES)
    curves = dict.fromkeys(Calibration.of().kinds, _CURVE) | _SET
    return Calibration.of(
        {"curves": curves, "biases": dict.fromkeys(phrases, 0), "decision": _DECISION}
    )


def _loss(case: Case, calibration: Calibration, kept: np.ndarray, miss_cost: float) -> Tensor:
    fits = probabilities(case.measured, calibration)
    meant, weights = torch.from_numpy(case.meant), torch.from_numpy(case.weights * kept)
    noisy = 0.002 + 0.996 * fits  # some labels are wrong
    loss = -(weights * (miss_cost * meant * noisy.log() + (1 - meant) * (1 - noisy).log())).sum()
    if case.about is not None and case.weights.all():
        shares = fits.logit(1e-9).masked_fill(torch.from_numpy(~kept), -100).log_softmax(1)
        loss -= _RANKING * (weights * meant * shares).sum()
    return loss


def fit(cases: Sequence[Case], start: Calibration, miss_cost: float, fold: int = -1) -> Calibration:
    """Maximum a posteriori around `start`, without the identities and sentences of `fold`."""
    means = start.curves, start.biases, start.decision
    of_curves = np.outer([kind not in _SET for kind in start.kinds], _CURVE_SPREAD)
    spreads = [torch.tensor(spread) for spread in (of_curves, _BIAS_SPREAD, _DECISION_SPREAD)]
    steps = [torch.zeros_like(mean, requires_grad=True) for mean in means]
    kept = [(case, pairs) for case in cases if (pairs := ~case.left_out(fold)).any()]
    optimiser = torch.optim.LBFGS(steps, max_iter=70, line_search_fn="strong_wolfe")

    def calibration() -> Calibration:
        curves, biases, decision = map(torch.addcmul, means, steps, spreads, strict=True)
        return replace(start, curves=curves, biases=biases, decision=decision)

    def loss() -> Tensor:
        optimiser.zero_grad()
        tried = calibration()
        terms = [step.square().sum() / 2 for step in steps]
        terms += [_loss(case, tried, pairs, miss_cost) for case, pairs in kept]
        total = torch.stack(terms).sum()
        total.backward()
        return total

    optimiser.step(loss)
    return Calibration.of(calibration().tables())


def cross_validated(case: Case, rounds: Sequence[Calibration]) -> np.ndarray:
    """Each pair's probability, by the round that left it out."""
    folds = case.folds[None] if case.about is None else case.folds[case.about, None]
    fits = np.zeros(case.meant.shape)
    for fold in np.unique(folds):
        fits = np.where(folds == fold, probabilities(case.measured, rounds[fold]).numpy(), fits)
    return fits


def scene_sets(
    args: argparse.Namespace, names: list[str], scorer: AttributeScorer
) -> dict[tuple[Path, str], list[SceneCase]]:
    """By the folder of scenes, and the title of the sentences."""
    versions, sets = [(args.scenes, args.results), *args.copy], defaultdict(list)
    for root, results in versions:
        for scene in OwnScenes(str(root)).labelled_scenes():
            index = readable(Index(results / scene.name / "index"))
            folders = {"fitting": args.fitting, "held-out": args.held_out}
            files = {title: path / f"{scene.name}.json" for title, path in folders.items() if path}
            labels = {"own": scene.labels} | {
                title: with_sentences(scene.labels, file)
                for title, file in (files | {"nobody's": args.nobody}).items()
                if file and file.exists()
            }
            for title, own in labels.items():
                case = scene_case(own, index, scorer, names.index(scene.name), len(versions))
                sets[root, title].append(case)
    return sets


def arguments() -> argparse.Namespace:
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
    parser.add_argument("--people", type=Path, help="labelled crops with attributes and sentences")
    parser.add_argument("--fitting", type=Path, help="a folder of <scene>.json: more sentences")
    parser.add_argument("--held-out", type=Path, help="the same, only to report on")
    parser.add_argument("--nobody", type=Path, help="a file of sentences that fit nobody")
    parser.add_argument("--miss-cost", type=float, default=1.5, help="against a wrong person's 1")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    names = [scene.name for scene in OwnScenes(str(args.scenes)).labelled_scenes()]
    recipe = readable(Index(args.results / names[0] / "index")).manifest()["recipe"]
    scorer = model_of_recipe(recipe).scorer
    reports: dict[str, tuple[list[Case], Callable[[list[np.ndarray]], str]]] = {}
    fitted_on: list[Case] = []
    for (root, title), scenes in scene_sets(args, names, scorer).items():
        cases = [scene.case for scene in scenes]
        reports[f"{root}, {title} sentences"] = cases, partial(scene_figures, scenes)
        fitted_on += cases * (title != "held-out")
    if args.people:
        people = people_cases(read_people(args.people), scorer, len(names))
        reports[str(args.people)] = people.cases, partial(people_figures, people)
        fitted_on += people.cases

    start = prior(fitted_on)
    calibration = fit(fitted_on, start, args.miss_cost)
    print(f"calibration={json.dumps(calibration.tables())}", flush=True)
    rounds = [fit(fitted_on, start, args.miss_cost, fold) for fold in range(len(names))]
    rows = {
        "the config's constants": [scorer.calibration] * len(names),
        "these constants": [calibration] * len(names),
        "cross-validated": rounds,
    }
    for heading, (cases, figures) in reports.items():
        print(heading)
        for title, constants in rows.items():
            print(f"  {title:24}", figures([cross_validated(case, constants) for case in cases]))


if __name__ == "__main__":
    with short_errors():
        main()
