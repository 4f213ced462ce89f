"""HOTA of the default tracker on driving clips, from their videos and with no option.

Beside it stand two bounds from the same tracks: all the rows of each sentence's class, and a
perfect choice among them, which takes the rows that overlap a true one by half.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from motion import matches

from mmcrmot import CRMOTInferencer
from mmcrmot.datasets.own_scenes import view_sources
from mmcrmot.evaluation.hota import HotaScore, hota_score
from mmcrmot.io.labels import read_labels
from mmcrmot.language.class_sentences import sentences_by_class
from mmcrmot.terminal import short_errors


def report(inferencer: CRMOTInferencer, scene: Path, out: Path, every: int, first: int) -> None:
    queries = read_labels(scene).queries[first::every]
    texts = [query.text for query in queries]
    result = inferencer(view_sources(scene), texts, out, video=False)
    tracks, scores = {"person": result.tracks} | result.classes, []
    for query, answer in zip(queries, result.answers, strict=True):
        whole = tracks[next(iter(sentences_by_class(query.text, "person", list(tracks))))]
        perfect = whole[np.isin(whole.frames, query.tracks.frames)]
        perfect = perfect[matches(query.tracks, perfect)[1]] if len(perfect) else perfect
        scores.append([hota_score(query.tracks, rows) for rows in (answer.tracks, whole, perfect)])
    ours, whole_class, best = (HotaScore.pool(each).figures() for each in zip(*scores, strict=True))
    print(
        f"{scene.name}: {len(texts)} sentences, HOTA {ours['HOTA']:.1f} (DetA {ours['DetA']:.1f}, "
        f"AssA {ours['AssA']:.1f}); the whole class gives {whole_class['HOTA']:.1f}, "
        f"and a perfect choice of its rows {best['HOTA']:.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, nargs="+", help="labelled scenes with one view")
    parser.add_argument("--results", type=Path, help="keeps a folder for each, to reuse")
    parser.add_argument("--every", type=int, default=5, help="take one sentence in so many")
    parser.add_argument("--first", type=int, default=0, help="starting with this one, from 0")
    args, inferencer = parser.parse_args(), CRMOTInferencer()
    with TemporaryDirectory() as scratch:
        for scene in args.scenes:
            out = (args.results or Path(scratch)) / scene.name
            report(inferencer, scene, out, args.every, args.first)


if __name__ == "__main__":
    with short_errors():
        main()
