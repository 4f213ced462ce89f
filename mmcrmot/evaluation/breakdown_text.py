"""An error breakdown as text for a terminal."""

from tabulate import tabulate

from mmcrmot.evaluation.breakdown import KINDS, Breakdown, Case
from mmcrmot.terminal import printable


def breakdown_text(breakdown: Breakdown, worst: int) -> str:
    """The points of each kind, then its `worst` cases among everyone and among the sentences."""
    everyone, sentences = breakdown.everyone, breakdown.sentences
    points = [[kind, everyone.points.get(kind), breakdown.points.get(kind)] for kind in KINDS]
    scores = ["score", everyone.score, breakdown.CVRIDF1]
    titles = ["", "Everyone CVIDF1", "CVRIDF1"]
    parts = [
        tabulate([scores, *points], titles, floatfmt=".1f", missingval="-"),
        f"Points gained by repairing each kind alone, by the {breakdown.protocol} protocol.",
    ]
    for kind in KINDS:
        lines = [f"  everyone: {_named(case)}" for case in everyone.cases[kind][:worst]]
        affected = [(text, item) for text, item in sentences.items() if item.cases[kind]]
        # An answer to a sentence that means nobody is wholly wrong.
        affected.sort(key=lambda pair: -pair[1].points.get(kind, 100))
        for text, item in affected[:worst]:
            cost = "means nobody" if item.score is None else f"{item.points[kind]:.1f} points"
            cases = "; ".join(map(_named, item.cases[kind][:worst]))
            lines.append(f'  "{printable(text)}" ({cost}): {cases}')
        if lines:
            parts.append("\n".join([f"Worst {kind}", *lines]))
    return "\n\n".join(parts)


def _named(case: Case) -> str:
    person = "nobody" if case.person is None else f"person {case.person}"
    who = person if case.track is None else f"id {case.track} on {person}"
    return f"{who}, {case.boxes} {'box' if case.boxes == 1 else 'boxes'}"
