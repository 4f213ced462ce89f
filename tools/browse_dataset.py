"""Draw training samples with their targets, after augmentation."""

import argparse
from pathlib import Path

from mmengine import DictAction

from mmcrmot.config import load_config
from mmcrmot.engine.browsing import save_samples
from mmcrmot.terminal import short_errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", help="a config file, or a shipped config's name")
    parser.add_argument("--output-dir", type=Path, required=True, help="a new or empty folder")
    parser.add_argument("--count", type=int, default=20, help="how many samples (default: 20)")
    parser.add_argument("--seed", type=int, default=0, help="chooses the frames and augmentation")
    parser.add_argument("--cfg-options", nargs="+", action=DictAction, metavar="KEY=VALUE")
    args = parser.parse_args()
    with short_errors():
        config = load_config(args.config, args.cfg_options)
        paths = save_samples(config, args.output_dir, args.count, args.seed)
    print(f"Drew {len(paths)} samples in {args.output_dir}")


if __name__ == "__main__":
    main()
