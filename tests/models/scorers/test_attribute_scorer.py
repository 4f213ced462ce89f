"""The real SigLIP2 on real people, cut out along their labelled boxes."""

import numpy as np
import pytest

from mmcrmot import InputError
from mmcrmot.config import load_config
from mmcrmot.errors import InputWarning
from mmcrmot.io.formats.mot import read_tracks
from mmcrmot.io.labels import read_labels
from mmcrmot.io.views import FrameReader, open_view
from mmcrmot.pipeline.crop_encoding import Crop, encode_crops
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections
from mmcrmot.structures.boxes import crop_box
from mmcrmot.structures.table import joined_columns

# Frames that show each person whole.
FRAMES = {5: 505, 13: 235, 19: 106, 20: 106, 23: 63}
BLUE_SHIRT_SHORTS, PINK_SHIRT, GREEN_JACKET, BLUE_SHIRT_TROUSERS, BLACK_JACKET = FRAMES
LONG = "A woman with dark hair in a {} jacket, black trousers and black shoes, with a black handbag"


@pytest.fixture(scope="module")
def scorer():
    return MODELS.build(load_config("zero_shot").model.scorer)


@pytest.fixture(scope="module")
def crops(test_data):
    folder = test_data / "footage/mot16_09"
    truth = read_labels(folder).tracks
    with FrameReader(open_view(folder / "view1.mp4")) as reader:
        return {
            n: crop_box(reader.read(at), truth.boxes[(truth.ids == n) & (truth.frames == at)][0])
            for n, at in FRAMES.items()
        }


def evidence_of(scorer, crops):
    cuts = [Crop(c, Detections.build(0, 1, np.ones((1, 4)), uids=n), n) for n, c in crops.items()]
    return joined_columns(encode_crops(scorer, cuts))


@pytest.fixture(scope="module")
def evidence(scorer, crops):
    return evidence_of(scorer, crops)


@pytest.fixture(scope="module")
def scores(scorer, evidence):
    return lambda *texts: scorer.score(evidence, scorer.encode_texts(texts))


def returned(fits):
    return {n for n, fit in zip(FRAMES, fits, strict=True) if fit >= 0.5}


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("A woman in a green jacket and black trousers.", {GREEN_JACKET}),
        ("A woman in a black jacket and green trousers.", set()),
        ("A man in a black jacket and beige trousers.", {BLACK_JACKET}),
        ("A man in a blue shirt.", {BLUE_SHIRT_SHORTS, BLUE_SHIRT_TROUSERS}),
        ("A man in a blue shirt, not wearing shorts.", {BLUE_SHIRT_TROUSERS}),
        ("Someone in a pink or green top.", {PINK_SHIRT, GREEN_JACKET}),
        ("A person riding a bicycle.", set()),
        ("a person", set(FRAMES)),
        (LONG.format("green"), {GREEN_JACKET}),
        (LONG.format("red"), set()),
    ],
)
def test_a_sentence_returns_those_who_fit_all_of_it(scores, text, meant):
    assert returned(scores(text)[:, 0]) == meant


def test_someone_seen_from_the_waist_up_is_judged_on_the_top(scorer, crops):
    halves = evidence_of(scorer, {n: crop[: len(crop) // 2] for n, crop in crops.items()})
    texts = ["a woman in a green jacket and black trousers", "a woman in a red jacket and jeans"]
    fits = scorer.score(halves, scorer.encode_texts([*texts, "a person in blue trousers"]))
    assert list(FRAMES)[fits[:, 0].argmax()] == GREEN_JACKET in returned(fits[:, 0])
    assert (fits[:, 1:] < 0.5).all()  # Two have blue shirts where the legs would be.


def test_facing_is_judged_from_the_picture(scores):
    toward, away = map(returned, scores("people facing the camera", "who is facing away").T)
    # The man in the black jacket is nearly in profile, and is taken to face the camera.
    assert toward - away >= {GREEN_JACKET, BLUE_SHIRT_TROUSERS} and PINK_SHIRT in away - toward


def test_a_man_is_every_man(scores):
    men, women = map(returned, scores("a man", "a woman").T)
    assert men >= {BLUE_SHIRT_SHORTS, BLUE_SHIRT_TROUSERS, BLACK_JACKET}
    assert GREEN_JACKET in women - men


@pytest.mark.parametrize("seed", range(3))
def test_a_clear_fit_is_returned_whoever_else_is_indexed(scorer, evidence, seed):
    texts = scorer.encode_texts(["a man", "a man in a blue shirt", "a woman in a green jacket"])
    clear = scorer.score(evidence, texts) > 0.99
    random = np.random.default_rng(seed)
    rows = np.append(np.arange(len(FRAMES)), random.integers(0, len(FRAMES), 500))
    crowd = {name: column[rows] for name, column in evidence.items()}
    crowd["ids"] = np.arange(len(rows))
    crowd["parts"][len(FRAMES) :] += random.normal(0, 0.02, crowd["parts"][len(FRAMES) :].shape)
    assert clear.any() and (scorer.score(crowd, texts)[: len(FRAMES)][clear] >= 0.5).all()


def test_spelling_and_other_sentences_change_no_score(scores):
    alone = scores("A man in a blue shirt.")
    for column in scores("  MAN  in a blue shirt", "红色", "the man in a blue shirt").T[::2]:
        np.testing.assert_allclose(column, alone[:, 0], atol=1e-4)


def test_markup_and_noise_return_nobody_and_change_no_other_score(scores):
    plain = "A man in a blue shirt."
    fits = scores(plain, "<script>{0}</script>", "not", "{0} {1}", "a man in a {blue} shirt")
    assert (fits[:, 1:4] < 0.5).all()
    np.testing.assert_allclose(fits[:, 0], scores(plain)[:, 0], atol=1e-4)
    assert ((fits[:, 4] >= 0.5) == (fits[:, 0] >= 0.5)).all()


def test_crops_are_cut_in_neutral_light(scorer):
    frame = np.full((64, 64, 3), 235, np.uint8)
    frame[36:44], frame[:16, :8] = 60, (120, 40, 40)
    crop = scorer.crop(np.uint8(frame * (0.4, 0.5, 0.6)), np.array([0, 0, 8, 16]))
    np.testing.assert_allclose(crop[0, 0], (120, 40, 40), rtol=0.25)


def test_a_sentence_that_would_be_cut_is_refused(scorer):
    with pytest.raises(InputError, match="at most 64"):
        scorer.check_texts(["a man in a very " + "very " * 70 + "red coat"])


@pytest.mark.parametrize(
    "entry",
    [{"color": (1, 2, 3)}, {"curves": {"colour": (1, 2)}}, {"decision": 1}, {"biases": {"a": "b"}}],
)
def test_a_malformed_calibration_is_refused(entry):
    with pytest.raises(InputError, match="calibration"):
        MODELS.build(load_config("zero_shot").model.scorer | {"calibration": entry})


def test_a_stored_calibration_of_the_first_release_gives_way_to_the_built_in_one(scorer):
    stored = {"calibration": {"colour": (1.21, 2.18, 0.62), "gist": (1.19, 2.32)}}
    with pytest.warns(InputWarning, match="fit_scorer"):
        built = MODELS.build(load_config("zero_shot").model.scorer | stored)
    assert built.calibration.tables() == scorer.calibration.tables()


def test_colours_asked_of_gray_footage_get_a_warning(scorer):
    crop = np.full((60, 20, 3), 90, np.uint8)
    cut = Crop(crop, Detections.build(0, 1, np.ones((1, 4)), uids=0), 1)
    with pytest.warns(InputWarning, match="no colour"):
        scorer.score(
            next(encode_crops(scorer, [cut])), scorer.encode_texts(["a man in a blue shirt"])
        )


@pytest.mark.parametrize("tracked", ["car", None])
def test_cars_are_returned_for_cars_only(scorer, test_data, monkeypatch, tracked):
    folder = test_data / "more_footage/kitti_0002"
    truth = read_tracks(folder / "gt/view1.txt", 0)
    sizes = truth.boxes[:, 2:] - truth.boxes[:, :2]
    row = np.argmax(sizes.prod(1) * (sizes[:, 0] > 1.5 * sizes[:, 1]))
    with FrameReader(open_view(folder / "view1.mp4")) as reader:
        crop = crop_box(reader.read(int(truth.frames[row])), truth.boxes[row])
    (evidence,) = encode_crops(
        scorer, [Crop(crop, Detections.build(0, 1, np.ones((1, 4)), uids=0), 1)]
    )
    monkeypatch.setattr(scorer, "tracked_class", tracked)
    cars = ["a car", "cars", "all vehicles"]
    others = ["a man", "a person", "a dog", "a giraffe", "a bicycle", "a pink car", "a white horse"]
    (fits,) = scorer.score(evidence, scorer.encode_texts(cars + others))
    assert [text for text, fit in zip(cars + others, fits, strict=True) if fit >= 0.5] == cars
