import json
import os
import re
import shutil
import subprocess
from fractions import Fraction
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
import toy

from mmcrmot import CRMOTInferencer
from mmcrmot.errors import InputWarning
from mmcrmot.io.thumbnails import ThumbnailStore
from mmcrmot.models.trackers.base import ReferringTracker
from mmcrmot.registry import MODELS
from mmcrmot.structures import Answer, Scene, SceneResult, Tracks, View
from mmcrmot.visualization.report import MAX_PEOPLE, people_to_show, render_report

HOSTILE = "blue </h3><script>document.title = 'ran'</script><img src=x onerror=alert(1)> {{ 7 }}"
# Frames the page, and reports what the browser made of it.
PROBE = """<pre></pre><iframe src="report.html" width=1200></iframe><script>
onload = () => {
  const page = frames[0].document, all = name => [...page.querySelectorAll(name)];
  document.querySelector("pre").textContent = encodeURIComponent(JSON.stringify({
    title: page.title,
    scripts: page.scripts.length,
    sentences: all("[id^=sentence] h3").map(heading => heading.textContent),
    crops: all("img").map(image => image.naturalHeight),
    videos: all("video").map(video => video.videoWidth),
  }));
};
</script>"""


@MODELS.register_module(force=True)
class KnowsTheTracks(ReferringTracker):
    """Like the end-to-end models, it has no index, no source detections and no near misses."""

    def track(self, sample):
        tracks = toy.true_tracks()
        return SceneResult(tracks, [Answer(t, tracks.of_ids([1]), {1: 0.9}) for t in sample.texts])


class Cards(HTMLParser):
    """The text and the number of pictures of each article, by its id."""

    def __init__(self, out):
        super().__init__()
        self.text, self.pictures, self.inside = {}, {}, None
        self.feed((out / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        if tag == "article":
            self.inside = dict(attrs)["id"]
            self.text[self.inside], self.pictures[self.inside] = "", 0
        elif tag == "img":
            self.pictures[self.inside] += 1

    def handle_data(self, data):
        if self.inside and data.strip():
            self.text[self.inside] += data.strip() + "|"


@pytest.fixture
def videos(tmp_path):
    return toy.write_scene(tmp_path / "scene")


@pytest.fixture
def inferencer(tmp_path):
    return CRMOTInferencer(toy.write_config(tmp_path))


def test_query_keeps_crops_and_earlier_scores_without_the_videos(inferencer, videos, tmp_path):
    out = tmp_path / "out"
    first = inferencer(videos, toy.RED, out, video=False).answers[0]
    shutil.rmtree(videos[0].parent)
    second = CRMOTInferencer.query(out, "green or blue", video=False).answers[0]
    cards = Cards(out)
    assert len(first.scores) == 3
    for identity in first.scores:
        card = cards.text[f"id-{identity}"]
        assert cards.pictures[f"id-{identity}"] == 12
        assert card.count("frames 1\N{EN DASH}60, 0:00.0\N{EN DASH}0:06.0") == 2
        for answer in (first, second):
            mark = "chosen|" * (identity in answer.identities)
            assert f"{answer.scores[identity]:.2f}|{mark}{answer.text}" in card


def test_lost_thumbnails_are_made_again_or_reported(videos, tmp_path):
    out, no_features = tmp_path / "out", {"model.picker.type": "EveryRow"}
    CRMOTInferencer(toy.write_config(tmp_path), cfg_options=no_features)(
        videos, (), out, video=False
    )
    (out / "index/thumbnails.sqlite").write_text("damaged")
    CRMOTInferencer.query(out, toy.RED, video=False)
    assert sum(Cards(out).pictures.values()) == 36
    (out / "index/thumbnails.sqlite").unlink()
    videos[0].unlink()
    with pytest.warns(InputWarning, match="no crops"):
        CRMOTInferencer.query(out, video=False)
    assert sum(Cards(out).pictures.values()) == 0


def test_a_model_without_an_index_gets_a_page(videos, tmp_path):
    (tmp_path / "config.py").write_text("model = dict(type='KnowsTheTracks')")
    CRMOTInferencer(tmp_path / "config.py")(videos, toy.RED, tmp_path / "out", video=False)
    cards = Cards(tmp_path / "out")
    assert cards.pictures == {"sentence-1": 0, "id-1": 12, "id-2": 12, "id-3": 12}
    assert "0.90|chosen" in cards.text["id-1"] and "no score" in cards.text["id-2"]


def test_thumbnails_of_other_tracks_are_not_used(tmp_path):
    tracks = toy.true_tracks()
    with ThumbnailStore(tmp_path, ["a"], tracks).writing() as add:
        add(1, 0, 5, np.zeros((900, 300, 3), np.uint8))
    assert ThumbnailStore(tmp_path, ["a"], tracks).read([1, 2])[1][0][:2] == (0, 5)
    assert ThumbnailStore(tmp_path, ["b"], tracks).read([1]) is None
    assert ThumbnailStore(tmp_path, ["a"], tracks[1:]).read([1]) is None


def test_a_crowd_is_cut_to_each_sentences_best():
    crowd = Tracks.build(0, [1] * 1000 + [2], np.r_[1:1001, 777], np.ones((1001, 4))).tracklets()
    assert people_to_show(crowd, [[9, 5], [5, 2]]) == [2, 5, 9]
    shown = people_to_show(crowd, [range(1, 900), [950]])
    assert shown == [*range(1, MAX_PEOPLE), 950]
    assert 777 in people_to_show(crowd, []) and len(people_to_show(crowd, [])) == MAX_PEOPLE


def test_the_timeline_shows_absences():
    scene = Scene((View(Path("a"), 9, 9, Fraction(8), np.arange(100) / 8),))
    tracks = Tracks.build(0, np.r_[1:26, 51:76], 1, np.ones((50, 4)))
    assert 'd="M0 1H100M200 1H300"' in render_report(scene, tracks, {1: []})
    assert "0 identities" in render_report(scene, Tracks.empty(), {})


def test_a_browser_shows_the_page_and_runs_no_sentence(inferencer, videos, tmp_path):
    if not shutil.which("chromium") and not os.environ.get("CI"):
        pytest.skip("chromium is not installed")
    inferencer(videos, [toy.RED, HOSTILE], tmp_path / "out")
    out = shutil.move(tmp_path / "out", tmp_path / "moved #1")
    (out / "probe.html").write_text(PROBE)
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--allow-file-access-from-files",
        "--dump-dom",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    command = ["chromium", *flags, (out / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=240, check=True).stdout
    seen = json.loads(unquote(re.search("<pre>(.*?)</pre>", dom)[1]))
    assert seen["title"] == "People in view1.mp4, view2.mp4" and seen["scripts"] == 0
    assert seen["sentences"] == [toy.RED, HOSTILE]
    assert len(seen["crops"]) == 36 and min(seen["crops"]) > 40
    assert len(seen["videos"]) == 2 and min(seen["videos"]) > 0
