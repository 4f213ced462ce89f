import json
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from blank_scene import blank_scene
from scoring import eval_json, random_tracks, walker, write_views

from mmcrmot.evaluation import score_scene
from mmcrmot.evaluation.breakdown import KINDS, Case, break_down
from mmcrmot.index.results_folder import ResultsFolder
from mmcrmot.structures import Answer, LabelledQuery, Labels, SceneResult, Tracks

main = runpy.run_path(str(Path(__file__).parents[2] / "tools/analyse_errors.py"))["main"]
NOBODY = 9


def on(person, track, first=1, last=10, view=0):
    return walker(track, range(first, last + 1), view, left=200.0 * person)


TRUTH = Tracks.concat([on(1, 1), on(2, 2)])


def analysed(parts, returned=(), meant=(), ignored=None):
    tracks = Tracks.concat(parts)
    answer = Answer("them", tracks.of_ids(returned), {})
    labels = Labels(
        1, TRUTH, [LabelledQuery("them", TRUTH.of_ids(meant))], ignored or Tracks.empty()
    )
    return break_down(SceneResult(tracks, [answer]), labels)


def only(kind, points):
    return pytest.approx(dict.fromkeys(KINDS, 0) | {kind: points})


@pytest.mark.parametrize(
    ("parts", "kind", "points", "case"),
    [
        ([on(1, 5), on(2, 6, 1, 6)], "missed boxes", 100 * 4 / 36, Case(2, None, 4)),
        ([on(1, 5)], "missed boxes", 100 / 3, Case(2, None, 10)),
        ([on(1, 5), on(2, 6), on(NOBODY, 7)], "false boxes", 20, Case(None, 7, 10)),
        ([on(1, 5), on(2, 6, 1, 6), on(2, 7, 7)], "split identities", 20, Case(2, 7, 4)),
        (
            [on(1, 5, 1, 7), on(2, 6, 1, 7), on(1, 6, 8), on(2, 5, 8)],
            "merged identities",
            30,
            Case(1, 6, 3),
        ),
    ],
)
def test_a_lone_kind_of_tracking_error_takes_all_the_blame(parts, kind, points, case):
    breakdown = analysed(parts, returned=[5, 6, 7], meant=[1, 2])
    assert breakdown.everyone.points == only(kind, points)
    assert breakdown.points == only(kind, points)
    assert breakdown.everyone.score == pytest.approx(100 - points)
    assert breakdown.everyone.cases[kind][0] == case


@pytest.mark.parametrize(
    ("returned", "meant", "kind", "points", "case"),
    [
        ([5, 6], [1], "wrongly chosen people", 100 / 3, Case(2, 6, 10)),
        ([5], [1, 2], "missed people", 100 / 3, Case(2, 6, 10)),
        ([], [2], "missed people", 100, Case(2, 6, 10)),
    ],
)
def test_errors_of_choice_cost_only_the_sentences(returned, meant, kind, points, case):
    breakdown = analysed([on(1, 5), on(2, 6)], returned, meant)
    assert breakdown.points == only(kind, points)
    assert breakdown.sentences["them"].cases[kind] == [case]
    assert not any(breakdown.everyone.points.values())


def test_an_unchosen_fragment_of_a_chosen_person_is_a_split():
    breakdown = analysed([on(1, 5, 1, 6), on(1, 7, 7), on(2, 6)], [5], [1])
    assert breakdown.points == only("split identities", 25)


def test_an_id_that_jumps_to_an_unmeant_person_is_a_merge():
    breakdown = analysed([on(1, 5, 1, 7), on(2, 6, 1, 7), on(1, 6, 8), on(2, 5, 8)], [5], [1])
    assert breakdown.points == only("merged identities", 30)


def test_one_person_with_an_id_per_view_is_split_and_two_with_one_id_are_merged():
    tracks = Tracks.concat([on(1, 5), on(1, 6, view=1), on(2, 7), on(3, 7, 1, 5, view=1)])
    truth = replace(tracks, ids=np.repeat([1, 1, 2, 3], [10, 10, 10, 5]))
    points = break_down(SceneResult(tracks, []), Labels(2, truth)).everyone.points
    assert points["split identities"] == pytest.approx(100 * 10 / 35)
    assert points["merged identities"] == pytest.approx(100 * 5 / 35)


def test_a_repair_leaves_the_other_kinds_in_place():
    points = analysed([on(1, 5), on(2, 6, 1, 6), on(NOBODY, 6, 7)]).everyone.points
    assert points["missed boxes"] == pytest.approx(100 * 40 / 44 - 80)
    assert points["false boxes"] == pytest.approx(100 * 32 / 36 - 80)


def test_ignored_boxes_are_no_errors_and_sentences_that_mean_nobody_have_no_points():
    breakdown = analysed([on(1, 5), on(2, 6), on(NOBODY, 7)], [6, 7], ignored=on(NOBODY, 1))
    assert not any(breakdown.everyone.cases.values())
    assert (breakdown.CVRIDF1, breakdown.points) == (None, {})
    assert breakdown.sentences["them"].cases["wrongly chosen people"] == [Case(2, 6, 10)]


@pytest.mark.parametrize("seed", range(40))
def test_on_any_tracks_scores_are_the_metrics_and_every_loss_has_a_case(seed):
    rng = np.random.default_rng(seed)
    truth = Tracks.concat([random_tracks(rng, 2), on(1, 100)])
    tracks = random_tracks(rng, 2)
    labels = Labels(2, truth, [LabelledQuery("them", truth.of_ids([100, 4, 11]))])
    result = SceneResult(tracks, [Answer("them", tracks.of_ids([-3, 4]), {})])
    breakdown, score = break_down(result, labels), score_scene(result, labels)
    assert (breakdown.everyone.score, breakdown.CVRIDF1) == (score.everyone.cvidf1, score.cvridf1)
    assert not breakdown.everyone.cases["wrongly chosen people"]
    assert not breakdown.everyone.cases["missed people"]
    for losses in (breakdown.everyone, breakdown.sentences["them"]):
        assert 0 < max(losses.points.values()) <= 100 - losses.score + 1e-9
    perfect = break_down(SceneResult(truth, []), Labels(2, truth)).everyone
    assert perfect.score == 100 and not any(perfect.cases.values())


def test_the_tool_names_ids_and_sentences_and_agrees_with_eval(tmp_path, capsys):
    scene, run = tmp_path / "scene", tmp_path / "run"
    write_views(scene / "gt", TRUTH, 1)
    queries = {"A man.": [1], "A dog.": [], "Never asked.": [2]}
    entries = [{"text": text, "ids": ids} for text, ids in queries.items()]
    (scene / "queries.json").write_text(json.dumps(entries))
    tracks = Tracks.concat([on(1, 5), on(2, 6, 1, 6), on(2, 7, 7)])
    answers = [Answer("a man", tracks, {}), Answer("a dog", tracks.of_ids([5]), {})]
    ResultsFolder(run).save(blank_scene(1, 10), ["video"], SceneResult(tracks, answers), {})

    main([str(scene), str(run)])
    text, warning = capsys.readouterr()
    assert "Worst split identities\n  everyone: id 7 on person 2, 4 boxes" in text
    assert '"A man." (33.3 points): id 6 on person 2, 6 boxes; id 7 on person 2, 4 boxes' in text
    assert '"A dog." (means nobody): id 5 on person 1, 10 boxes' in text
    assert "does not answer 1 of the 3 labelled sentences" in warning

    main([str(scene), str(run), "--json"])
    printed = json.loads(capsys.readouterr().out)
    with pytest.warns(UserWarning, match="does not answer"):
        report = eval_json(scene, run, "--protocol", "paper")
    assert printed["CVRIDF1"] == report["CVRIDF1"]
    assert printed["everyone"]["score"] == report["CVIDF1"]
    with pytest.raises(SystemExit, match="pass the output of a finished track command"):
        main([str(scene), str(run / "tracks")])
