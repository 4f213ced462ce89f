"""The manual's commands and examples, run as written with the default models."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from media import write_video

from mmcrmot.cli.main import main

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


@pytest.mark.parametrize(("page", "examples"), [("docs/tracking.md", 6), ("docs/configs.md", 2)])
def test_a_page_runs_on_blank_videos(page, examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("cam1.mp4", "cam2.mp4"):
        write_video(tmp_path / name, np.full((2, 96, 128, 3), 90, np.uint8))
    assert run_examples(page) == examples
    assert len(list(tmp_path.glob("*/results.json"))) == len(list(tmp_path.glob("*/index"))) > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
