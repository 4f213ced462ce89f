"""Convert other projects' weight files to one checkpoint for a config."""

import argparse
from pathlib import Path

from torch import Tensor

from mmcrmot.config import load_config
from mmcrmot.converters.crtracker import convert_crtracker
from mmcrmot.converters.keys import check_is_new, write_checkpoint
from mmcrmot.converters.rmot import convert_deformable_detr, convert_rmot
from mmcrmot.terminal import short_errors


def add_crtracker_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--detector", type=Path, help="the CRTracker or CrossMOT file")
    parser.add_argument("--aptm", type=Path, required=True, help="APTM, fine-tuned on RSTPReid")
    parser.add_argument(
        "--for-training",
        action="store_true",
        help="initialise what the files lack; without --detector, start from ImageNet",
    )


def crtracker(model: dict, args: argparse.Namespace) -> dict[str, Tensor]:
    """CRTracker or CrossMOT, with APTM."""
    weights, accounts, fresh = convert_crtracker(model, args.aptm, args.detector, args.for_training)
    print(*accounts, sep="\n")
    if fresh:
        print(f"{len(fresh)} tensors start fresh, so this checkpoint is for load_from only")
    return weights


def add_weights_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--weights", type=Path, required=True, help="the authors' file")


def rmot(model: dict, args: argparse.Namespace) -> dict[str, Tensor]:
    """TransRMOT or TempRMOT."""
    account = convert_rmot(model, args.weights)
    print(account)
    return account.weights


def deformable_detr(model: dict, args: argparse.Namespace) -> dict[str, Tensor]:
    """A COCO Deformable DETR with box refinement, for TransRMOT's or TempRMOT's `start_from`."""
    account = convert_deformable_detr(model, args.weights)
    print(account)
    return account.weights


# For each family: what adds its arguments, and what converts for a config's `model`.
FAMILIES = {
    "crtracker": (add_crtracker_arguments, crtracker),
    "rmot": (add_weights_argument, rmot),
    "deformable-detr": (add_weights_argument, deformable_detr),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    families = parser.add_subparsers(metavar="FAMILY", required=True)
    for name, (add_arguments, convert) in FAMILIES.items():
        family = families.add_parser(name, help=convert.__doc__, description=convert.__doc__)
        family.add_argument("config", help="a config file, or a shipped config's name")
        family.add_argument("out", type=Path, help="the checkpoint to write")
        add_arguments(family)
        family.set_defaults(convert=convert)
    args = parser.parse_args()
    with short_errors():
        check_is_new(args.out)
        write_checkpoint(args.out, args.convert(load_config(args.config).get("model", {}), args))
        print(f"wrote {args.out}")


if __name__ == "__main__":
    main()
