"""Time a feature beside its baseline in one run. Arguments after the name go to that benchmark."""

import argparse
import ast
import subprocess
import sys
from pathlib import Path


def main() -> None:
    scripts = {p.stem: p for p in sorted(Path(__file__).parent.glob("benchmarks/[!_]*.py"))}
    about = {n: ast.get_docstring(ast.parse(p.read_bytes())) or "" for n, p in scripts.items()}
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{name:12} {text.splitlines()[0]}" for name, text in about.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("name", choices=scripts)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    sys.exit(subprocess.call([sys.executable, scripts[args.name], *args.arguments]))


if __name__ == "__main__":
    main()
