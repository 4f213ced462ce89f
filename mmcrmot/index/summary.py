"""The content of `results.json`."""

import json
from pathlib import Path
from typing import Any

from mmcrmot.io.sentences import check_sentences
from mmcrmot.structures import Answer, Cutoff, Scene, SceneResult, Span
from mmcrmot.structures.view_links import shared_ids, view_notes

Summary = dict[str, Any]


def summary_entry(answer: Answer, folder: str, cutoff: Cutoff) -> dict[str, Any]:
    def listed(scores: dict[int, float]) -> list[dict]:
        return [{"id": int(n), "score": round(float(s), 4)} for n, s in scores.items()]

    def spans(identity: int) -> list[dict]:
        return [
            {"view": view + 1, "start": round(start, 3), "end": round(end, 3)}
            for view, start, end in answer.spans.get(identity, ())
        ]

    optional = {
        "refusal": answer.refusal,
        "threshold": cutoff.threshold and float(cutoff.threshold),
        "top": cutoff.top and int(cutoff.top),
    }
    return {
        "text": answer.text,
        "read_as": answer.read_as,
        "unchecked": list(answer.unchecked),
        **{name: value for name, value in optional.items() if value is not None},
        "folder": folder,
        "identities": [item | {"spans": spans(item["id"])} for item in listed(answer.identities)],
        "near_misses": listed(answer.near_misses),
    }


def spans_of(identity: dict[str, Any]) -> list[Span]:
    """Those of one of an entry's `identities`. Version 0.1 wrote none."""
    return [
        Span(int(span["view"]) - 1, *(round(1000 * span[end]) / 1000 for end in ("start", "end")))
        for span in identity.get("spans", ())
    ]


def make_summary(
    scene: Scene, digests: list[str], result: SceneResult, entries: list[dict]
) -> Summary:
    views = [
        {
            "source": str(view.source.absolute()),
            "tracks": f"tracks/view{number + 1}.txt",
            "start": round(float(view.times[0]), 3),
            "turned": 90 * result.turns.get(number, 0),
            "digest": digest,
        }
        for number, (view, digest) in enumerate(zip(scene.views, digests, strict=True))
    ]
    links = [
        {"views": [first + 1, second + 1], "linked": count > 0, "shared_ids": count}
        for (first, second), count in shared_ids(result.tracks.tracklets(), len(views)).items()
    ]
    notes = view_notes(result, len(views))
    return {"queries": entries, "views": views, "links": links, "notes": notes}


def read_summary(path: Path) -> Summary | None:
    """None if the file is absent, damaged or someone else's."""
    if not path.is_file():
        return None
    try:
        summary = json.loads(path.read_bytes())
        texts = [summary["run"]]
        for view in summary["views"]:
            texts += view["source"], view["digest"]
        for entry in summary["queries"]:
            check_sentences([entry["text"]])
            Cutoff(entry.get("threshold"), entry.get("top"))
            texts += entry.get("read_as", ""), *entry.get("unchecked", ())
            for item in entry["identities"] + entry["near_misses"]:
                item["id"], item["score"] = int(item["id"]), float(item["score"])
                spans_of(item)
    except ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError:
        return None
    return summary if all(isinstance(text, str) for text in texts) else None
