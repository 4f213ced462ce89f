"""Train a config with MMEngine's runner."""

import argparse

from mmcrmot.engine.runner import add_runner_arguments, runner_config
from mmcrmot.engine.training import log_to_tensorboard, run_training, use_mixed_precision
from mmcrmot.errors import InputError
from mmcrmot.terminal import short_errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", help="a config file, or a shipped config's name")
    parser.add_argument(
        "--resume",
        nargs="?",
        const=True,
        metavar="CHECKPOINT",
        help="continue from a checkpoint (default: the latest in the work directory)",
    )
    parser.add_argument("--amp", action="store_true", help="train in mixed precision, on a GPU")
    parser.add_argument(
        "--auto-scale-lr", action="store_true", help="scale the learning rate with the batch size"
    )
    parser.add_argument("--no-validate", action="store_true", help="skip validation")
    parser.add_argument("--tensorboard", action="store_true", help="log to TensorBoard too")
    add_runner_arguments(parser)
    args = parser.parse_args()
    with short_errors():
        config = runner_config(args)
        if args.resume:
            config.resume = args.resume
        if args.amp:
            use_mixed_precision(config)
        if args.auto_scale_lr:
            if "base_batch_size" not in config.get("auto_scale_lr", {}):
                raise InputError(
                    "--auto-scale-lr needs auto_scale_lr.base_batch_size in the config"
                )
            config.auto_scale_lr.enable = True
        if args.no_validate:
            config.val_dataloader = config.val_evaluator = config.val_cfg = None
        if args.tensorboard:
            log_to_tensorboard(config)
        run_training(config)


if __name__ == "__main__":
    main()
