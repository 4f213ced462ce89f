"""What holds for any scorer. The toy one would answer each sentence here that has a colour."""

import toy
from commands import answers, run

from mmcrmot.registry import MODELS

REFUSED = ["shoplifter", "a man stealing a red bag", "un voleur en red", "how many are there?"]


@MODELS.register_module()
class ToyCarDetector(toy.ToyDetector):
    target = "car"


def asking(texts):
    return ["--no-video", *(part for text in texts for part in ("--text", text))]


def test_a_refused_sentence_returns_nobody_at_any_threshold(track, tmp_path, capsys):
    run(*track(*asking([*REFUSED, toy.RED])))
    assert capsys.readouterr().out.count("nobody: it names nothing visible") == len(REFUSED)
    assert len(answers(tmp_path / "out")[toy.RED]["identities"]) == 1
    run("query", tmp_path / "out", "--threshold", 0, *asking([*REFUSED, toy.RED]))
    found = answers(tmp_path / "out")
    assert len(found[toy.RED]["identities"]) == 3
    for text in REFUSED:
        assert found[text]["identities"] == found[text]["near_misses"] == []


def test_a_judgement_beside_a_description_is_listed_and_changes_nothing(track, tmp_path):
    judged = "A suspicious person in red, stealing a blue bag"
    run(*track(*asking([judged, toy.RED])))
    found = answers(tmp_path / "out")
    assert found[judged]["unchecked"] == ["suspicious", "stealing a blue bag"]
    for field in ("identities", "near_misses", "read_as"):
        assert found[judged][field] == found[toy.RED][field]


def test_only_the_tracked_class_is_returned(track, tmp_path):
    texts = ["a red car", "a man in red", "a red bicycle"]
    run(*track(*asking(texts), "--cfg-options", "model.detector.type=ToyCarDetector"))
    found = answers(tmp_path / "out")
    assert [len(found[text]["identities"]) for text in texts] == [1, 0, 0]
