"""Kill `track` at random file operations and run it again: `killing.py FOLDER KILLS`.

A script of its own, so that each run can be forked from one process that has done the imports.
"""

import os
import random
import signal
import sys
from multiprocessing import get_context
from pathlib import Path

import toy

from mmcrmot.cli.main import main


def at_each_file_operation(folder, action):
    sys.addaudithook(lambda _, about: about and str(about[0]).startswith(str(folder)) and action())


def forked(work):
    child = get_context("fork").Process(target=work)
    child.start()
    child.join()
    return child.exitcode


def contents(out):
    return toy.track_files(out), (out / "results.json").read_text(), sorted(names_in(out))


def names_in(out):
    return [path.relative_to(out) for path in out.rglob("[!.]*")]


def kill_and_resume(track, out, operations, whole):
    left = iter(range(operations))

    def doomed():
        at_each_file_operation(
            out, lambda: next(left, None) is None and os.kill(os.getpid(), signal.SIGKILL)
        )
        track(out)

    assert forked(doomed) == -signal.SIGKILL
    assert toy.track_files(out).items() <= toy.track_files(whole).items()
    assert forked(lambda: track(out)) == 0
    assert contents(out) == contents(whole) and not list(out.rglob("*.partial"))
    print("killed and resumed", flush=True)


if __name__ == "__main__":
    folder, kills = Path(sys.argv[1]), int(sys.argv[2])
    options = [*toy.write_scene(folder), "--config", toy.write_config(folder), "--text", toy.RED]

    def track(out):
        main(list(map(str, ["track", *options, "--no-video", "--out", out])))

    operations = []
    at_each_file_operation(folder / "whole", lambda: operations.append(None))
    track(folder / "whole")
    for moment in random.Random(0).sample(range(len(operations)), kills):
        kill_and_resume(track, folder / f"killed{moment}", moment, folder / "whole")
