import csv
import json
import re
import runpy
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import toy
from commands import error_of, run
from media import write_images, write_tracks_in_one_file, write_video
from tiny_crtracker import tiny_config

from mmcrmot import CRMOTInferencer
from mmcrmot.annotation.workspace import Workspace
from mmcrmot.datasets.clips import SceneClips
from mmcrmot.datasets.frames import Draw
from mmcrmot.datasets.people import number_people
from mmcrmot.evaluation import HotaScore, scene_hota, score_scene
from mmcrmot.io.formats.mot import write_tracks
from mmcrmot.io.formats.sheets import sheet_text
from mmcrmot.io.views import FrameReader, open_scene
from mmcrmot.registry import DATASETS
from mmcrmot.structures import Answer, SceneResult

ROOT = Path(__file__).parents[2]
FRAMES = 20
SHEET = """id,coat,held_item,position,view,first_frame,last_frame
1,red,bag,,,,
1,,,left,2,5,9
2,green,bag,,,,
3,blue,,,,,"""


def proposed(folder):
    return dict(Workspace(folder).matcher.annotation.profiles)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return toy.write_config(tmp_path_factory.mktemp("config"))


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    return toy.write_scene(tmp_path_factory.mktemp("scene"), FRAMES)


@pytest.fixture
def attributes(videos, config, tmp_path):
    """The arguments that start `tmp_path / "hall"` from the true tracks."""

    def arguments(*options, views=videos):
        source = ["--tracks", videos[0].parent / "gt", "--views", *views]
        return ["annotate", "attributes", tmp_path / "hall", *source, "--config", config, *options]

    return arguments


@pytest.fixture
def described(attributes, tmp_path):
    run(*attributes())
    (tmp_path / "hall/attributes.csv").write_text(SHEET)
    run("annotate", "descriptions", tmp_path / "hall", "--min-boxes", 5)
    (tmp_path / "hall/paraphrases.csv").write_text(
        "original,sentence,keep\nA person carrying a bag.,Someone holding a bag.,yes\n"
        "A person carrying a bag.,../../Someone with a bag.,yes"
    )
    return tmp_path / "hall"


def test_the_guides_recipe_trains_a_model_from_videos_alone(videos, config, tmp_path, monkeypatch):
    guide = (ROOT / "docs/annotation.md").read_text("utf-8")
    recipe = re.search(r"```bash\n(.*?)```", guide, re.S)[1].replace("\\\n", "")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for number, video in enumerate(videos, 1):
        shutil.copy(video, f"cam{number}.mp4")
    options = {"train_dataloader.batch_size": 20}
    tiny_config(tmp_path, "scenes", epochs=4, options=options).dump("tiny.py")
    for line in recipe.replace("crtracker_small", "tiny.py").splitlines():
        program, *words = shlex.split(line, comments=True) or [None]
        if program == "python":
            monkeypatch.setattr(sys, "argv", words)
            runpy.run_path(str(ROOT / words[0]), run_name="__main__")
        elif program:
            untrained = {"track", "attributes"} & set(words) and "--config" not in words
            run(*words, *(["--config", config] if untrained else []))
    assert list(Path("trained/frames").glob("*/*.jpg")) and not list(Path("cache").rglob("*.jpg"))
    queries = json.loads(Path("scenes/hall/queries.json").read_text())
    ids = {query["text"]: query["ids"] for query in queries}
    assert len(ids["A person wearing a red coat."]) == 1
    assert len(json.loads(Path("result/results.json").read_text())["queries"]) == 1


def test_attributes_come_from_crops_and_stay_empty_when_unsure(attributes, tmp_path):
    vocabulary = tmp_path / "vocabulary.py"
    vocabulary.write_text("schema = dict(colours=['white', 'red', 'green'])")
    run(*attributes("--vocabulary", vocabulary))
    found = proposed(tmp_path / "hall")
    assert [found[n].get("coat") for n in (1, 2, 3)] == [("red",), ("green",), None]
    assert "held_item" not in found[1]
    assert (tmp_path / "hall/attributes.csv").read_text("utf-8").count("model-labelled\n") == 3
    assert (tmp_path / "hall/people.html").read_text("utf-8").count("<img") == 24
    vocabulary.write_text("templates = [['cot']]")
    assert "nearest is 'coat'" in error_of(*attributes("--vocabulary", vocabulary))


def test_motion_and_position_are_proposed_and_any_other_row_overrules_them(attributes, tmp_path):
    def boxes(**facts):
        matcher = Workspace(tmp_path / "hall").matcher
        return matcher.query("", {name: (word,) for name, word in facts.items()}).tracks

    run(*attributes())
    truth, left = toy.true_tracks(FRAMES), boxes(position="left")
    assert len(left) == (truth.boxes[:, [0, 2]].mean(1) < 160).sum() > 0
    assert len(boxes(motion="moving")) > len(boxes(motion="still"))
    sheet = tmp_path / "hall/attributes.csv"
    rows = list(csv.DictReader(sheet.read_text("utf-8").splitlines()[1:]))
    rows[0]["motion"], rows[1]["drop"] = "still", "yes"
    sheet.write_text(sheet_text(list(rows[0]), rows), "utf-8")
    assert len(boxes(motion="still").of_ids([1])) == 2 * FRAMES
    assert 2 not in boxes(motion="moving").ids


def test_a_run_lends_its_evidence_unless_its_tracks_were_corrected(
    videos, config, tmp_path, monkeypatch
):
    out, work = tmp_path / "out", tmp_path / "hall"
    run("track", *videos, "--out", out, "--config", config, "--no-video")
    command = ["annotate", "attributes", work, "--tracks", out, "--config", config]
    with monkeypatch.context() as patch:
        patch.delattr(FrameReader, "read")
        run(*command)
    assert sorted(facts["coat"][0] for facts in proposed(work).values()) == sorted(toy.COLOURS)
    for view in (0, 1):
        corrected = toy.true_tracks(FRAMES).of_ids([3]).in_view(view)
        write_tracks(out / f"tracks/view{view + 1}.txt", corrected)
    run(*command)
    assert {n: facts["coat"] for n, facts in proposed(work).items()} == {3: ("blue",)}


def test_bad_requests_change_nothing(attributes, described, videos, tmp_path):
    assert "has been edited" in error_of(*attributes())
    assert (described / "attributes.csv").read_text() == SHEET
    assert "tracks of 2 views, not 1" in error_of(*attributes(views=videos[:1]))
    short = write_video(tmp_path / "short.mp4", np.zeros((3, 240, 320, 3), np.uint8))
    assert "has frames 1 to 3" in error_of(*attributes(views=[short, short]))
    assert "run mmcrmot annotate attributes" in error_of("annotate", "descriptions", tmp_path)
    export = ["annotate", "export", described, "--out", tmp_path / "data"]
    assert "--name" in error_of(*export, "--name", "../up")
    (mine := tmp_path / "data/hall/queries.json").parent.mkdir(parents=True)
    mine.write_text("mine")
    assert "exists already" in error_of(*export)
    assert [path for path in (tmp_path / "data").rglob("*") if path.is_file()] == [mine]


@pytest.mark.parametrize(
    ("options", "dataset", "left_out"),
    [
        (["own"], dict(type="OwnScenes"), None),
        (["crtrack"], dict(type="CRTrack", domain="in", split="train"), "/"),
        (["crtrack", "--split", "test"], dict(type="CRTrack", domain="in", split="test"), "/"),
        (["refer-kitti"], dict(type="ReferKITTI"), None),
    ],
)
def test_an_export_loads_and_scores_100(described, videos, tmp_path, options, dataset, left_out):
    out, work, truth = tmp_path / "data", Workspace(described), toy.true_tracks(FRAMES)
    run("annotate", "export", described, "--out", out, "--layout", *options)
    meant = {
        text.rstrip("."): work.matcher.query(text, facts).tracks
        for text, _, facts in work.sentences()
        if not left_out or not re.search(left_out, text)
    }
    assert len(meant["Someone holding a bag"]) == 4 * FRAMES and not all(map(len, meant.values()))
    scenes = DATASETS.build(dataset | dict(data_root=str(out))).labelled_scenes()
    for at, item in enumerate(scenes):

        def seen(tracks, at=at):
            if len(scenes) == 2:  # each view is a scene
                tracks = tracks.in_view(at)
                tracks.views[:] = 0
            return tracks

        texts = [query.text.rstrip(".") for query in item.labels.queries]
        assert sorted(texts) == sorted(meant)
        result = SceneResult(seen(truth), [Answer(text, seen(meant[text]), {}) for text in texts])
        score = score_scene(result, item.labels)
        assert score.cvridf1 == score.cvrma == score.everyone.cvidf1 == 100
        assert score.nobody and all(right for _, right in score.nobody)
        assert HotaScore.pool(scene_hota(result, item.labels)).figures()["HOTA"] == 100
        with FrameReader(item.scene.views[0]) as reader:
            expected = toy.pictures(truth, at, FRAMES)[-1]
            assert np.abs(reader.read(FRAMES).astype(int) - expected).mean() < 2
    statistics = json.loads((out / "statistics/hall.json").read_text())
    assert (statistics["frames"], statistics["boxes_per_frame"]) == (2 * FRAMES, 3)
    assert statistics["descriptions"] == len(meant) and FRAMES in statistics["frames_of_each"]
    assert (out / "statistics/hall.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "dataset"),
    [
        (["own"], dict(type="OwnScenes")),
        (["crtrack"], dict(type="CRTrack", domain="in", split="train")),
        (["crtrack", "--split", "test"], dict(type="CRTrack", domain="in", split="test")),
        (["refer-kitti"], dict(type="ReferKITTI")),
    ],
)
def test_a_person_of_unknown_colours_is_ignored_where_they_may_fit(
    attributes, tmp_path, options, dataset
):
    run(*attributes())
    sheet = "id,coat,held_item,held_item_colour\n1,red,bag,black\n2,green,bag,\n3,,,"
    (tmp_path / "hall/attributes.csv").write_text(sheet)
    run("annotate", "descriptions", tmp_path / "hall", "--min-boxes", 5)
    run("annotate", "export", tmp_path / "hall", "--out", tmp_path / "data", "--layout", *options)
    dataset = dataset | dict(data_root=str(tmp_path / "data"), frames=(2, FRAMES))
    labels = DATASETS.build(dataset).labelled_scenes()[0].labels
    queries = {query.text.rstrip("."): query for query in labels.queries}
    for text, unknown, wrong in [
        ("A person wearing a red coat", [3], [2]),
        ("A person carrying a black bag", [2], [3]),
        ("A person in a red coat, carrying a bag", [], [3]),
    ]:
        asked = replace(labels, queries=[queries[text]])
        for more, perfect in ([], True), (unknown, True), (wrong, False):
            result = SceneResult(
                labels.tracks, [Answer(text, labels.tracks.of_ids([1, *more]), {})]
            )
            assert (score_scene(result, asked).cvridf1 == 100) == perfect
            assert (scene_hota(result, asked)[0].figures()["HOTA"] == 100) == perfect

    people = number_people([labels], compact=True)
    red = people.sentences.index(queries["A person wearing a red coat"].text)
    assert people.judged[:, red].tolist() == [True, True, False]
    clips = SceneClips(dataset, 2, [dict(type="PackClip")])
    samples = (clips[Draw(0, (seed,))]["data_samples"] for seed in range(99))
    objects = next(s for s in samples if s.text == people.sentences[red]).gt_instances
    assert objects.judged.tolist() == (objects.instances_id != 2).tolist()


def test_image_folders_keep_their_rate_and_scenes_share_a_dataset(attributes, tmp_path):
    truth, work = toy.true_tracks(FRAMES), tmp_path / "hall"
    views = [write_images(tmp_path / str(n), toy.pictures(truth, n, FRAMES)) for n in (0, 1)]
    run(*attributes("--fps", 7, views=views))
    run("annotate", "descriptions", work)
    for name in ("a", "b"):
        run("annotate", "export", work, "--out", tmp_path / "data", "--name", name)
    dataset = DATASETS.build(dict(type="OwnScenes", data_root=str(tmp_path / "data")))
    assert [item.scene.tick_rate for item in dataset.labelled_scenes()] == [7, 7]


@pytest.mark.parametrize("kind", ["time-lapse", "two tracks", "two series"])
def test_an_export_opens_as_it_was_tracked(videos, config, tmp_path, kind):
    pictures = [toy.pictures(toy.true_tracks(FRAMES), view, FRAMES) for view in (0, 1)]
    sources = videos
    if kind == "two tracks":
        sources = [
            f"{write_tracks_in_one_file(tmp_path / 'both.mkv', *pictures)}#{n}" for n in "01"
        ]
    elif kind == "two series":
        for name, frames in zip("ab", pictures, strict=True):
            write_images(tmp_path / "both", frames, "{}-" + f"{name}.png")
        sources = [f"{tmp_path / 'both'}#N-{name}.png" for name in "ab"]
    out, work = tmp_path / "out", tmp_path / "hall"
    run("track", *sources, "--rate", 7, "--out", out, "--config", config, "--no-video")
    run("annotate", "attributes", work, "--tracks", out, "--config", config)
    run("annotate", "descriptions", work, "--min-boxes", 5)
    run("annotate", "export", work, "--out", tmp_path / "data")
    dataset = DATASETS.build(dict(type="OwnScenes", data_root=str(tmp_path / "data")))
    for view, frames in zip(dataset.labelled_scenes()[0].scene.views, pictures, strict=True):
        assert (view.frame_rate, len(view)) == (7, FRAMES)
        with FrameReader(view) as reader:
            assert np.abs(reader.read(FRAMES).astype(int) - frames[-1]).mean() < 3


def test_a_workspace_without_its_tracks_says_how_to_get_them(described):
    (described / "mmcrmot-data/tracks.npz").write_bytes(b"")
    assert "annotate attributes again" in error_of("annotate", "descriptions", described)


def test_a_deleted_scene_can_be_exported_again(described, tmp_path, capsys):
    export = ["annotate", "export", described, "--out", tmp_path / "data"]
    run(*export)
    assert "exists already" in error_of(*export)
    assert "statistics" in error_of(*export, "--layout", "refer-kitti")
    assert "is a file" in error_of(*export[:-1], described / "attributes.csv")
    shutil.rmtree(tmp_path / "data/hall")
    (described / "attributes.csv").write_text(SHEET.replace("3,blue", "3,"))
    (described / "paraphrases.csv").unlink()
    run("annotate", "descriptions", described)
    assert "ignore the ids under unsure" in capsys.readouterr().out
    run(*export)
    statistics = json.loads((tmp_path / "data/statistics/hall.json").read_text())
    assert statistics["paraphrases"] == 0 and (tmp_path / "data/hall/queries.json").exists()


@pytest.mark.parametrize("frames", [(1, 12), (5, FRAMES)])
def test_a_run_on_some_frames_is_refused(videos, config, tmp_path, frames):
    CRMOTInferencer(config)(open_scene(videos).clip(*frames), out_dir=tmp_path / "out", video=False)
    command = ["annotate", "attributes", tmp_path / "hall", "--tracks", tmp_path / "out"]
    assert "covers frames {} to {}".format(*frames) in error_of(*command)


def test_only_the_first_step_needs_torch(described, tmp_path):
    script = (
        "import sys; from mmcrmot.cli.main import main\n"
        "main(['annotate', 'descriptions', sys.argv[1]])\n"
        "main(['annotate', 'export', sys.argv[1], '--out', sys.argv[2]])\n"
        "sys.exit('torch' in sys.modules)"
    )
    process = toy.start("-c", script, described, tmp_path / "data")
    _, errors = process.communicate()
    assert process.returncode == 0, errors


def test_a_run_without_an_index_is_cropped_from_its_videos(videos, config, tmp_path):
    out, work = tmp_path / "out", tmp_path / "hall"
    run("track", *videos, "--out", out, "--config", config, "--no-video")
    shutil.rmtree(out / "index")
    run("annotate", "attributes", work, "--tracks", out, "--config", config)
    assert sorted(facts["coat"][0] for facts in proposed(work).values()) == sorted(toy.COLOURS)
