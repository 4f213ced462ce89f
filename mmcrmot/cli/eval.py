"""Score tracks against ground truth.

The cross-view metrics read a `track` output against a scene folder, two plain folders of viewK.txt
files, or CRTrack's layout (<name>/gt/ViewK.txt against <name>/ViewK.txt). HOTA reads
<video>/<slug>/gt.txt and predict.txt, which may lie in one folder.
"""

import argparse
import json
import warnings
from pathlib import Path

from mmcrmot.errors import InputError, InputWarning

_MAX_WARNINGS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gt", type=Path, required=True, metavar="DIR", help="the ground truth")
    parser.add_argument("--pred", type=Path, required=True, metavar="DIR", help="the predictions")
    parser.add_argument(
        "--metric",
        choices=["cross-view", "hota"],
        default="cross-view",
        help="CVRIDF1 and CVRMA (the default), or HOTA",
    )
    parser.add_argument(
        "--protocol",
        choices=["official", "paper"],
        help="cross-view only: the benchmark's evaluator (the default for CRTrack's layout), or "
        "its paper's formulas (the default for other layouts)",
    )
    parser.add_argument(
        "--pred-format",
        choices=["xywh", "xyxy"],
        help="predicted boxes end in width and height (the default), or in right and bottom",
    )
    parser.add_argument(
        "--allow-missing", action="store_true", help="score a missing prediction file as empty"
    )
    parser.add_argument(
        "--frame-offset",
        choices=["as-written", "legacy-to-corrected", "corrected-to-legacy"],
        help="HOTA only: keep gt.txt as it is (the default), or move it one frame later or earlier",
    )
    parser.add_argument(
        "--seqmap", type=Path, metavar="FILE", help="HOTA only: the <video>+<slug> lines to score"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object, in percent")


def run(args: argparse.Namespace) -> None:
    # One mistake can repeat in hundreds of files: an error stands alone, and warnings are capped.
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        summary, table = _hota(args) if args.metric == "hota" else _cross_view(args)
    for warning in caught[:_MAX_WARNINGS]:
        warnings.warn(warning.message, stacklevel=1)
    if len(caught) > _MAX_WARNINGS:
        warnings.warn(
            f"{len(caught) - _MAX_WARNINGS} more warnings are listed by --json",
            InputWarning,
            stacklevel=2,
        )
    summary["warnings"] = [str(warning.message) for warning in caught]
    print(json.dumps(summary, indent=1, allow_nan=False) if args.json else table)


def _cross_view(args: argparse.Namespace) -> tuple[dict, str]:
    from mmcrmot.evaluation.folders import score_folders
    from mmcrmot.evaluation.predictions import PredictionReader
    from mmcrmot.evaluation.score_tables import cross_view_summary, cross_view_tables

    if args.frame_offset or args.seqmap:
        raise InputError("--frame-offset and --seqmap need --metric hota")
    reader = PredictionReader(args.pred_format, args.allow_missing)
    scores = score_folders(args.gt, args.pred, args.protocol, reader)
    summary = cross_view_summary(scores)
    return summary, cross_view_tables(summary)


def _hota(args: argparse.Namespace) -> tuple[dict, str]:
    from mmcrmot.evaluation.hota_folders import read_hota_pairs, score_hota_pairs
    from mmcrmot.evaluation.predictions import PredictionReader
    from mmcrmot.evaluation.score_tables import hota_summary, hota_table

    if args.protocol:
        raise InputError("--protocol applies to the cross-view metrics, not to --metric hota")
    reader = PredictionReader(args.pred_format, args.allow_missing)
    pairs = read_hota_pairs(args.gt, args.pred, reader, args.seqmap)
    frame_offset = args.frame_offset or "as-written"
    summary = hota_summary(score_hota_pairs(pairs, frame_offset), frame_offset)
    return summary, hota_table(summary)
