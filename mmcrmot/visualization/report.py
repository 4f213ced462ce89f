"""The people page: who was seen, when, and how well each sentence fits them."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import chain, zip_longest
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from mmcrmot.io.thumbnails import Thumbnail
from mmcrmot.structures import Scene, Span, Tracklets, Tracks
from mmcrmot.structures.tracklets import clock
from mmcrmot.structures.tracks import group_rows
from mmcrmot.visualization.colours import colour_of

MAX_PEOPLE = 300
_TIMELINE_STEPS = 400


@dataclass(frozen=True)
class Verdict:
    """What became of one sentence.

    Attributes:
        chosen, near_misses: ids, best first.
        scores: by id, for those that have one.
        mosaic: the video's address relative to the page, if there is one.
        read_as, unchecked, refusal, spans: as in `Answer`.
    """

    text: str
    chosen: Sequence[int]
    near_misses: Sequence[int]
    scores: Mapping[int, float]
    mosaic: str | None
    read_as: str = ""
    unchecked: Sequence[str] = ()
    refusal: str | None = None
    spans: Mapping[int, Sequence[Span]] = field(default_factory=dict)


def people_to_show(tracklets: Tracklets, ranked: Sequence[Sequence[int]]) -> list[int]:
    """Everyone or, among too many, the best of each sentence's ranked ids.

    With no sentence, those with the most boxes stand in for them.
    """
    ids, places = np.unique(tracklets.ids, return_inverse=True)
    counts = np.bincount(places, tracklets.lasts - tracklets.firsts + 1)
    if len(ids) <= MAX_PEOPLE:
        return ids.tolist()
    if not ranked:
        return sorted(ids[np.argsort(-counts, kind="stable")[:MAX_PEOPLE]].tolist())
    in_turn = dict.fromkeys(chain.from_iterable(zip_longest(*ranked)))
    return sorted([identity for identity in in_turn if identity is not None][:MAX_PEOPLE])


def render_report(
    scene: Scene,
    tracks: Tracks,
    thumbnails: Mapping[int, Sequence[Thumbnail]],
    verdicts: Sequence[Verdict] = (),
    mosaic: str | None = None,
    notes: Sequence[str] = (),
    classes: Mapping[int, str] = {},
) -> str:
    """HTML about the ids in `thumbnails`, with no script and no outside file but the mosaics.

    `classes` names the class of each id that is not of the config's target.
    """
    everyone = tracks.tracklets()
    shown = everyone.of_ids(list(thumbnails))
    chosen = [set(verdict.chosen) for verdict in verdicts]
    people = {}
    for identity, rows in group_rows(shown.ids):
        pictures = thumbnails[identity]
        scores = [
            {"sentence": number, "value": verdict.scores.get(identity), "chosen": identity in ids}
            for number, (verdict, ids) in enumerate(zip(verdicts, chosen, strict=True))
        ]
        people[identity] = {
            "colour": bytes(colour_of(identity)).hex(),
            "class": classes.get(identity),
            "portrait": max(pictures, key=lambda picture: len(picture.jpeg), default=None),
            "views": _appearances(scene, shown[rows], pictures),
            "scores": sorted(scores, key=lambda s: (not s["chosen"], -(s["value"] or 0))),
        }
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"base64": lambda data: b64encode(data).decode(), "clock": clock}
    template = files(__package__).joinpath("report.html.jinja").read_text(encoding="utf-8")
    page = environment.from_string(template).render(
        sources=[view.source.name for view in scene.views],
        seconds=scene.end_time - scene.start_time,
        total=len(np.unique(everyone.ids)),
        people=people,
        has_classes=bool(classes),
        verdicts=verdicts,
        mosaic=mosaic,
        notes=notes,
        steps=_TIMELINE_STEPS,
    )
    return page.encode(errors="replace").decode()  # a file's name need not be valid text


def _appearances(
    scene: Scene, own: Tracklets, pictures: Sequence[Thumbnail]
) -> list[dict[str, Any]]:
    """One identity in each view that sees it."""
    start, seconds = scene.start_time, scene.end_time - scene.start_time
    appearances = []
    for number, rows in group_rows(own.views):
        view, firsts, lasts = scene.views[number], own.firsts[rows], own.lasts[rows]
        begins = view.times_of(firsts) - start
        ends = view.times_of(lasts) - start + 1 / float(view.frame_rate)
        left = np.floor(begins / seconds * _TIMELINE_STEPS).astype(int)
        right = np.ceil(ends / seconds * _TIMELINE_STEPS).astype(int)
        gaps = np.flatnonzero(left[1:] > right[:-1])
        appearances.append(
            {
                "number": number + 1,
                "frames": (firsts[0], lasts[-1]),
                "times": (begins[0], ends[-1]),
                "spans": list(zip(left[np.r_[0, gaps + 1]], right[np.r_[gaps, -1]], strict=True)),
                "pictures": [picture for picture in pictures if picture.view == number],
            }
        )
    return appearances
