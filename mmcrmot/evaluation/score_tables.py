"""Scores as one JSON-ready object, and as tables for a terminal."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from tabulate import tabulate

from mmcrmot.evaluation.cross_view import CrossViewScore
from mmcrmot.evaluation.hota import HotaScore
from mmcrmot.evaluation.scenes import SceneScore, summarise
from mmcrmot.terminal import printable

Summary = dict[str, Any]


def cross_view_summary(scenes: Sequence[SceneScore]) -> Summary:
    """The figures of `summarise`, overall and under `scenes`, with every sentence's counts."""
    return {
        "protocol": scenes[0].protocol,
        **_figures(scenes),
        "scenes": {
            scene.name: {
                **_figures([scene]),
                "everyone": _counts(scene.everyone) if scene.everyone else None,
                "sentences": [
                    {"text": item.text, **_counts(item.score)} for item in scene.descriptions
                ],
                "nobody": [{"text": text, "correct": correct} for text, correct in scene.nobody],
            }
            for scene in scenes
        },
    }


def cross_view_tables(summary: Summary) -> str:
    sentences = []
    for name, scene in summary["scenes"].items():
        for item in scene["sentences"]:
            cells = [item[key] for key in ("CVIDF1", "CVMA", "fn", "fp", "mme")]
            sentences.append([*cells, name, item["text"]])
        for item in scene["nobody"]:
            outcome = "returned nobody" if item["correct"] else "wrongly returned somebody"
            sentences.append([*[None] * 5, name, f"{item['text']} (means nobody; {outcome})"])

    parts = dict(summary["scenes"])
    rows = [*parts.items(), ("All", summary)] if len(parts) > 1 else parts.items()
    means = [
        [
            *(part.get(key) for key in ("CVRIDF1", "CVRMA", "descriptions", "CVIDF1", "CVMA")),
            f"{part['nobody_correct']}/{part['nobody_sentences']}",
            name,
        ]
        for name, part in rows
    ]
    everyone = ["Everyone CVIDF1", "Everyone CVMA"]
    tables = [
        _table(["CVIDF1", "CVMA", "FN", "FP", "MME", "Scene", "Sentence"], sentences),
        _table(["CVRIDF1", "CVRMA", "Descriptions", *everyone, "Nobody right", "Scene"], means),
        f"Percent, by the {summary['protocol']} protocol.",
    ]
    return "\n\n".join(filter(None, tables))


def hota_summary(scores: dict[str, HotaScore], frame_offset: str) -> Summary:
    """Pooled figures, and those of each video and each `<video>+<slug>`."""
    videos: dict[str, list[HotaScore]] = {}
    for name, score in scores.items():
        videos.setdefault(name.partition("+")[0], []).append(score)
    return {
        "frame_offset": frame_offset,
        **HotaScore.pool(scores.values()).figures(),
        "videos": {video: HotaScore.pool(group).figures() for video, group in videos.items()},
        "sequences": {name: score.figures() for name, score in scores.items()},
    }


def hota_table(summary: Summary) -> str:
    keys = list(next(iter(summary["videos"].values())))
    parts = [*summary["videos"].items(), ("All", summary)]
    table = _table([*keys, "Video"], [[*(part[key] for key in keys), name] for name, part in parts])
    return (
        f"{table}\n\nPercent, pooled over {len(summary['sequences'])} sequences. "
        f"Frame offset: {summary['frame_offset']}."
    )


def _figures(scenes: Sequence[SceneScore]) -> Summary:
    return {"CVRIDF1": None, "CVRMA": None, **summarise(scenes)}


def _counts(score: CrossViewScore) -> Summary:
    scores = {"CVIDF1": score.cvidf1, "CVIDP": score.cvidp, "CVIDR": score.cvidr}
    return {**scores, "CVMA": score.cvma, **asdict(score)}


def _table(titles: list[str], rows: list[list[Any]]) -> str:
    """Text to the left and numbers to the right; a column with no value is left out."""
    columns = zip(titles, *rows, strict=True)
    filled = [column for column in columns if any(value is not None for value in column[1:])]
    sides = ["left" if isinstance(column[1], str) else "right" for column in filled]
    lines = zip(*(map(_cell, column) for column in filled), strict=True)
    return tabulate(lines, tablefmt="plain", disable_numparse=True, colalign=sides)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return "-" if value is None else printable(value)
