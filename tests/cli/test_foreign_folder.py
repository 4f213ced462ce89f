"""A results folder is data: it may be a stranger's, or damaged."""

import json
import os
import random
import shutil
import sys

import pytest
import toy
from commands import answers, error_of, run


@pytest.fixture(scope="module")
def finished(videos, config, tmp_path_factory):
    out = tmp_path_factory.mktemp("finished") / "out"
    run("track", *videos, "--out", out, "--config", config, "--text", toy.RED, "--text", "blue")
    return out


@pytest.fixture
def out(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "out")


def forge(out, change):
    """As a stranger would, who can leave out a checksum."""
    manifest = json.loads((out / "index/manifest.json").read_text())
    del manifest["checksum"]
    change(manifest)
    (out / "index/manifest.json").write_text(json.dumps(manifest))


@pytest.fixture
def trap(tmp_path, monkeypatch):
    """An importable module, which is also a config, and the file that it makes when run."""
    sprung = tmp_path / "sprung"
    (tmp_path / "trap.py").write_text(f"open({str(sprung)!r}, 'w').close()\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield sprung
    sys.modules.pop("trap", None)


def test_a_module_is_imported_only_with_trust(out, trap):
    forge(out, lambda manifest: manifest["recipe"]["imports"].append("trap"))
    assert "--trust" in error_of("query", out, "--text", "green", "--no-video")
    assert not trap.exists()
    run("query", out, "--text", "green", "--no-video", "--trust")
    assert trap.exists() and len(answers(out)["green"]["identities"]) == 1


@pytest.mark.parametrize("stage", ["type", "scorer", "selector", "detector", "data_preprocessor"])
def test_nothing_that_a_folder_names_is_run_or_downloaded(out, trap, stage):
    network = {
        "type": "MMDetDetector",
        "config": str(trap.with_name("trap.py")),
        "checkpoint": None,
    }
    forgeries = [
        network,
        {"type": "AttributeScorer", "encoder": network},
        {"type": "AttributeScorer", "encoder": {"type": "PartEncoder", "model": "nobody/nothing"}},
        {"type": "TimmBackbone", "model": "resnet18"},
        {"type": "ToyScorer", "_scope_": "trap"},
        {"type": "trap.Scorer"},
        {"type": "os.makedirs", "name": str(trap)},
    ]
    for forgery in forgeries:
        shutil.copy(out / "index/spare/manifest.json", out / "index")
        change = forgery if stage == "type" else {stage: forgery}
        forge(out, lambda manifest, change=change: manifest["recipe"]["model"].update(change))
        if stage in ("detector", "data_preprocessor"):  # `query` has no use for these
            run("query", out, "--text", "green", "--no-video")
        else:
            assert "--trust" in error_of("query", out, "--text", "green", "--no-video")
        assert not trap.exists()


@pytest.mark.parametrize("options", [[], ["--no-video"]])
def test_a_view_that_never_ends_is_refused(out, tmp_path, options):
    os.mkfifo(tmp_path / "pipe")
    for source in ("/dev/zero", str(tmp_path / "pipe")):
        forge(out, lambda manifest, source=source: manifest["views"][0].update(source=source))
        assert source in error_of("query", out, "--text", "green", *options)
        shutil.copy(out / "index/spare/manifest.json", out / "index")


@pytest.mark.parametrize("command", ["query", "track"])
def test_a_damaged_part_alone_is_made_again(finished, out, track, command):
    names = ["manifest.json", "views/*", "tracks/*/0*", "tracks/*/tracklets*", "tracks/*/crops*"]
    names += ["features/*", "../results.json"]
    segments = ["embeddings/*/0*", "detections/*/0*"] if command == "track" else []
    for name in names + segments:
        path, detected = min(out.glob(f"index/{name}")), toy.ToyDetector.frames_seen
        path.write_bytes(b"")
        run(*(track() if command == "track" else ["query", out]), "--text", "blue", "--no-video")
        assert toy.ToyDetector.frames_seen - detected == 31 * name.startswith("detections")
        assert path.stat().st_size and toy.track_files(out) == toy.track_files(finished)
        assert answers(out) == answers(finished)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def spoil(path, how, out, outside, rng):
    """Damage a file or a folder, or put something else in its place."""
    content = path.read_bytes() if path.is_file() else b""
    twin = outside / "twin"
    if path.is_dir():
        path.rename(twin)
        (twin / "view1.txt").write_text("someone's")
    else:
        path.unlink()
        twin.write_text("someone's")
    at = rng.randrange(len(content) or 1)
    match how:
        case "flip":
            path.write_bytes(content[:at] + bytes([rng.randrange(48, 58)]) + content[at + 1 :])
        case "cut":
            path.write_bytes(content[:at])
        case "other":
            alike = [p for p in sorted(out.rglob(f"*{path.suffix}")) if p.is_file()]
            path.write_bytes(rng.choice(alike).read_bytes() if alike else b"[]")
        case "link":
            path.symlink_to(twin)
        case "dangling link":
            path.symlink_to(outside / "absent")
        case "hard link" if twin.is_file():
            path.hardlink_to(twin)
        case "pipe":
            os.mkfifo(path)
        case "folder":
            path.mkdir()


HOWS = ["flip", "cut", "other", "link", "dangling link", "hard link", "pipe", "folder", "delete"]


@pytest.mark.parametrize(
    ("command", "how"),
    [*(("query", how) for how in HOWS), *(("track", how) for how in ("flip", "other", "link"))],
)
def test_any_one_spoilt_file_gives_the_right_answer_or_one_line(
    finished, track, tmp_path, command, how
):
    rng = random.Random(f"{how} {command} {os.environ.get('MMCRMOT_TEST_SEED')}")
    out, outside, right = tmp_path / "out", tmp_path / "outside", answers(finished)
    paths = [path.relative_to(finished) for path in sorted(finished.rglob("*"))]
    receipts = [path for path in paths if path.parent.name == "written"]
    answered, start = 0, track() if command == "track" else ["query", out]
    for name in [*(path for path in paths if path not in receipts), *rng.sample(receipts, 2)]:
        shutil.copytree(finished, out)
        outside.mkdir()
        spoil(out / name, how, out, outside, rng)
        before = contents(outside)
        try:
            run(*start, "--text", "blue", "--no-video")
        except SystemExit as stop:
            assert stop.code.startswith("error: ") and "\n" not in stop.code, name
        else:
            answered += 1
            assert answers(out) == right, name
            for view in ("view1.txt", "view2.txt"):
                file = f"{right['blue']['folder']}/{view}"
                assert (out / file).read_text() == (finished / file).read_text(), name
        assert contents(outside) == before, name
        shutil.rmtree(out)
        shutil.rmtree(outside)
    assert answered > 20 or how in ("link", "dangling link", "pipe", "folder")
