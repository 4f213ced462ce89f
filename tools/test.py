"""Score a config on its test data, with MMEngine's runner."""

import argparse
from pathlib import Path

from mmcrmot.engine.runner import add_runner_arguments, run_test, runner_config
from mmcrmot.progress import show_progress
from mmcrmot.terminal import short_errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", help="a config file, or a shipped config's name")
    parser.add_argument("checkpoint", nargs="?", type=Path, help="not needed for zero-shot configs")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--out", type=Path, help="for the tracks (default: <work-dir>/results)")
    where.add_argument("--show-dir", type=Path, help="like --out, with mosaic videos too")
    add_runner_arguments(parser)
    args = parser.parse_args()
    with short_errors(), show_progress():
        config = runner_config(args)
        run_test(config, args.checkpoint, args.show_dir or args.out, video=bool(args.show_dir))


if __name__ == "__main__":
    main()
