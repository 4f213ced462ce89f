"""Follow the people that a sentence describes across several camera views."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from mmcrmot import __version__
from mmcrmot.terminal import printable, short_errors

# Each is a module of this package with `add_arguments(parser)` and `run(args)`.
COMMANDS = ("demo", "track", "query", "edit", "eval", "annotate")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {printable(message)}; see {self.prog} --help\n")


def main(argv: Sequence[str] | None = None) -> None:
    parser = _Parser(prog="mmcrmot", description=__doc__)
    parser.add_argument("--version", action="version", version=f"mmcrmot {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"mmcrmot.cli.{name}")
        about = module.__doc__ or ""
        command = commands.add_parser(name, help=about.splitlines()[0], description=about)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a sentence may not fit the console's code page
    with short_errors():
        args.run(args)
