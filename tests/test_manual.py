"""The manual's commands and examples, run as written with the default models."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from media import write_video

from mmcrmot.cli.main import main
from mmcrmot.io.formats.mot import read_tracks
from mmcrmot.io.labels import read_labels
from mmcrmot.io.views import open_view, read_frames
from mmcrmot.structures.boxes import elementwise_iou

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("configs/*/README.md")]


def run_examples(page):
    """Run a page's `mmcrmot` commands and Python, saving the blocks that start with a file name."""
    ran = 0
    for language, code in re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(), re.S):
        if language == "python" and (name := re.match(r"# (\S+\.py)\n", code)):
            Path(name[1]).write_text(code)
        elif language == "python":
            exec(code, {})
            ran += 1
        elif language == "bash":
            for line in re.findall(r"^mmcrmot ((?:track|query) .*)", code, re.M):
                main(shlex.split(line))
                ran += 1
    return ran


@pytest.mark.parametrize(("page", "examples"), [("docs/tracking.md", 4), ("docs/configs.md", 2)])
def test_a_page_runs_on_blank_videos(page, examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("cam1.mp4", "cam2.mp4"):
        write_video(tmp_path / name, np.full((2, 96, 128, 3), 90, np.uint8))
    assert run_examples(page) == examples
    assert len(list(tmp_path.glob("*/results.json"))) == len(list(tmp_path.glob("*/index"))) > 0


def test_the_default_config_finds_the_woman_in_red_in_both_views(test_data, tmp_path):
    scene = test_data / "footage/pets09_s2l1"
    woman = read_labels(scene).tracks.of_ids([6])
    frames = np.arange(670, 740)  # she is in both views
    clips = [
        write_video(tmp_path / name, list(read_frames(open_view(scene / name), frames.tolist())), 7)
        for name in ("view1.mp4", "view2.mp4")
    ]
    texts = [
        "--text",
        "A woman in a red jacket and blue jeans.",
        "--text",
        "A man in yellow shorts.",
    ]
    main(["track", *map(str, clips), "--out", str(tmp_path / "out"), "--no-video", *texts])

    red, yellow = json.loads((tmp_path / "out/results.json").read_text())["queries"]
    assert len(red["identities"]) == 1 and not yellow["identities"]
    for view in (0, 1):
        found = read_tracks(tmp_path / "out" / red["folder"] / f"view{view + 1}.txt")
        truth = woman[(woman.views == view) & np.isin(woman.frames, frames[found.frames - 1])]
        assert (
            len(found) > 50 and np.median(elementwise_iou(found.boxes, truth.sorted().boxes)) > 0.5
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
