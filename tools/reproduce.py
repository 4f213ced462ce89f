"""From a paper's downloads to its row: check the dataset, convert, test, and print both figures."""

import argparse
from pathlib import Path

from mmengine import DictAction

from mmcrmot.comparison.papers import Downloads, reproduce, side_by_side
from mmcrmot.progress import show_progress
from mmcrmot.terminal import short_errors


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("config", help="a config that has published scores, such as crtracker_released")
    add("--data", type=Path, required=True, metavar="DIR", help="the dataset's folder")
    add("--weights", type=Path, required=True, metavar="FILE", help="the authors' checkpoint")
    add("--aptm", type=Path, metavar="FILE", help="for CRTracker: APTM, fine-tuned on RSTPReid")
    add("--seqmap", type=Path, metavar="FILE", help="for Refer-KITTI: the release's sentence list")
    add("--only", metavar="DATASET", help='one of its test sets, such as "CRTrack in-domain"')
    add("--partial", action="store_true", help="go on if the test set is not the published one")
    add("--work-dir", type=Path, help="default: work_dirs/reproduce_<config>")
    add("--cfg-options", nargs="+", action=DictAction, metavar="KEY=VALUE", help="config overrides")
    args = parser.parse_args(argv)
    with short_errors(), show_progress():
        downloads = Downloads(args.data, args.weights, args.aptm, args.seqmap)
        folder = args.work_dir or Path("work_dirs", f"reproduce_{Path(args.config).stem}")
        found = reproduce(args.config, downloads, folder, args.cfg_options, args.only, args.partial)
    print(side_by_side(found))


if __name__ == "__main__":
    main()
