"""Running `track` with stages swapped by a config alone, and reading what they stored."""

from mmcrmot.index.store import Index
from mmcrmot.io.views import open_view, read_frames


def swapped(video, folder, base="zero_shot/zero_shot.py", **stages):
    """The command's arguments. A detector or scorer that is not given is a toy."""
    toys = {name: dict(_delete_=True, type=f"Toy{name.title()}") for name in ("detector", "scorer")}
    path = folder / "swapped.py"
    path.write_text(f'_base_ = "mmcrmot::{base}"\nmodel = {toys | stages!r}\n')
    return "track", video, "--out", folder / "out", "--config", path, "--no-video"


def first_frame(video):
    return next(iter(read_frames(open_view(video), [1])))


def first_detections(folder):
    return next(Index(folder / "out/index").observations()).detections
