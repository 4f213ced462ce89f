"""Scores of whole scenes, as plain functions and through MMEngine's evaluator."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from mmengine.evaluator import Evaluator
from scoring import walker

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.evaluation import scene_hota, score_scene, summarise
from mmcrmot.structures import Answer, LabelledQuery, Labels, Scene, SceneResult, Tracks, View
from mmcrmot.structures.data_sample import SceneSample

FRAMES = range(1, 11)
ANN, BOB, STRANGER = (walker(person, FRAMES, left=100 * person) for person in (1, 2, 3))
BOTH, NOBODY = Tracks.concat([ANN, BOB]), Tracks.empty()


def case(*pairs, ignored=NOBODY):
    """A result and its labels, from a true and a predicted set of rows per sentence."""
    queries = [LabelledQuery(f"sentence {at}", truth) for at, (truth, _) in enumerate(pairs)]
    answers = [Answer(f"sentence {at}", rows, {}) for at, (_, rows) in enumerate(pairs)]
    return SceneResult(Tracks.concat([BOTH, STRANGER]), answers), Labels(1, BOTH, queries, ignored)


def evaluate(metric, *named_cases):
    scene = Scene((View(Path("v"), 640, 480, Fraction(10), np.arange(10) / 10),))
    evaluator = Evaluator([metric])
    evaluator.process(
        [
            SceneSample(name=name, scene=scene, result=result, labels=labels)
            for name, (result, labels) in named_cases
        ]
    )
    assert len(evaluator.metrics[0].results) == len(named_cases)
    return evaluator.evaluate(len(named_cases))


def test_cvma_is_clamped_per_description_and_nobody_is_counted_apart():
    score = score_scene(*case((ANN, ANN), (ANN, BOB), (NOBODY, NOBODY), (NOBODY, ANN)))
    assert [item.score.cvma for item in score.descriptions] == [100, -100]
    assert score.nobody == [("sentence 2", True), ("sentence 3", False)]
    assert summarise([score]) == dict(
        CVRIDF1=50,
        CVRMA=50,
        CVIDF1=80,
        CVMA=50,
        descriptions=2,
        nobody_sentences=2,
        nobody_correct=1,
    )


def test_an_ignore_box_excuses_only_boxes_on_no_labelled_person():
    everybody, ignored = Tracks.concat([BOTH, STRANGER]), Tracks.concat([BOB, STRANGER])
    result, labels = case((ANN, everybody), (NOBODY, STRANGER), ignored=ignored)
    score = score_scene(result, labels)
    assert score.everyone.cvidf1 == 100
    assert score.descriptions[0].score.fp == len(BOB)
    assert score.nobody == [("sentence 1", True)]
    assert scene_hota(result, labels)[0].fp[0] == len(BOB)


def test_a_description_that_the_protocol_empties_is_left_out():
    with pytest.warns(InputWarning, match="left out of the means"):
        score = score_scene(*case((ANN[:1], ANN), (BOB, BOB)), "official")
    assert (score.protocol, score.cvridf1, score.nobody) == ("official", 100, [])


def test_refusals():
    result, labels = case((ANN, ANN))
    with pytest.raises(InputError, match="different protocols"):
        summarise([score_scene(result, labels, name) for name in ("official", "paper")])
    with pytest.raises(InputError, match="0 answers to 1"):
        score_scene(replace(result, answers=[]), labels)
    with pytest.raises(InputError, match="corrected or legacy"):
        scene_hota(result, labels, "new")


def test_cross_view_metric_averages_descriptions_and_scenes():
    figures = evaluate(
        dict(type="mmcrmot.CrossViewMetric", protocol="paper"),
        ("hall", case((ANN, ANN), (BOB, BOB))),
        ("yard", case((ANN, BOB), (NOBODY, NOBODY))),
        ("hall", case((BOTH, BOTH))),
    )
    assert figures["paper/CVRIDF1"] == 75
    assert figures["paper/scene_mean_CVRIDF1"] == 50
    assert figures["paper/CVIDF1"] == figures["paper/yard/CVIDF1"] == 80
    assert (figures["paper/hall/CVRIDF1"], figures["paper/hall/descriptions"]) == (100, 3)
    assert (figures["paper/nobody_correct"], figures["paper/nobody_sentences"]) == (1, 1)


def test_hota_metric_pools_and_names_its_frame_offset():
    cases = ("hall", case((ANN, ANN))), ("yard", case((ANN, NOBODY), (NOBODY, BOB)))
    figures = evaluate(dict(type="mmcrmot.HOTAMetric"), *cases)
    assert figures["corrected/HOTA"] == pytest.approx(100 * (1 / 3) ** 0.5)
    assert (figures["corrected/hall/HOTA"], figures["corrected/yard/HOTA"]) == (100, 0)

    one_ahead = walker(1, range(1, 10), left=101)
    legacy = dict(type="mmcrmot.HOTAMetric", frame_offset="legacy")
    assert evaluate(legacy, ("hall", case((ANN, one_ahead))))["legacy/HOTA"] == 100
