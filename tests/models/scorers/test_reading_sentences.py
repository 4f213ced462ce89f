"""The default config but for its detector, on a clip in which five real people slide along."""

import cv2
import numpy as np
import pytest
from media import write_video

from mmcrmot import CRMOTInferencer
from mmcrmot.errors import InputWarning
from mmcrmot.io.labels import read_labels
from mmcrmot.io.views import FrameReader, open_view
from mmcrmot.language.query.conjunctions import compile_description
from mmcrmot.models.detectors.base import Detector
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections
from mmcrmot.structures.boxes import crop_box

# By name, the labelled id and a frame that shows them whole.
PEOPLE = {
    "man in shorts": (5, 505),
    "pink shirt": (13, 235),
    "green jacket": (19, 106),
    "man in blue": (20, 106),
    "black jacket": (23, 63),
}
EVERYONE, FRAMES, WIDTH, HEIGHT, LANE = set(PEOPLE), 10, 88, 224, 140


def box(lane, frame):
    left = LANE * lane + 4 * frame
    return left, 20, left + WIDTH, 20 + HEIGHT


@MODELS.register_module()
class LaneDetector(Detector):
    def __init__(self, target):
        super().__init__()
        self.target = target

    def detect(self, frames):
        lanes = range(len(PEOPLE))
        return [
            Detections.build(f.view, f.number, [box(n, f.number) for n in lanes]) for f in frames
        ]


@pytest.fixture(scope="module")
def pictures(test_data):
    folder = test_data / "footage/mot16_09"
    truth, clip = read_labels(folder).tracks, np.full((FRAMES, 264, 5 * LANE, 3), 150, np.uint8)
    clip[:, :10] = 235
    with FrameReader(open_view(folder / "view1.mp4")) as reader:
        for lane, (identity, frame) in enumerate(PEOPLE.values()):
            (own,) = truth.boxes[(truth.ids == identity) & (truth.frames == frame)]
            crop = cv2.resize(crop_box(reader.read(frame), own), (WIDTH, HEIGHT))
            for number, picture in enumerate(clip, 1):
                left, top, right, bottom = box(lane, number)
                picture[top:bottom, left:right] = crop
    return clip


@pytest.fixture(scope="module")
def inferencer():
    detector = {"_delete_": True, "type": "LaneDetector", "target": "person"}
    return CRMOTInferencer(cfg_options={"model.detector": detector})


@pytest.fixture(scope="module")
def ask(inferencer, pictures, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lanes")
    video = write_video(folder / "day.mp4", pictures, 5)
    return lambda *texts: inferencer(video, texts, folder / "out", video=False).answers


def who(answer):
    return {list(PEOPLE)[int(left // LANE)] for left in answer.tracks.boxes[:, 0]}


def test_what_is_not_there_returns_nobody(ask):
    things = ask("a dog", "cars", "a bicycle", "a giraffe", "black horse", "un caballo")
    assert all(answer.refusal and not answer.near_misses for answer in things)
    people = ask("a nurse", "a teenager in a spacesuit", "a man holding a gun", "a baby")
    assert [who(answer) for answer in things + people] == [set()] * 10
    assert [who(answer) for answer in ask("a person", "everyone")] == [EVERYONE] * 2
    assert all(who(answer) != EVERYONE for answer in ask("a teenager", "an old man"))


def test_the_colour_of_clothes_does_not_stand_in_for_an_absent_thing(ask):
    absent = ask("a green umbrella", "a man holding a blue bottle", "someone with a pink kite")
    assert [who(answer) for answer in absent] == [set()] * 3


def test_an_unknown_garment_need_not_stand_out(inferencer):
    clauses = compile_description(
        "a man in a blue cagoule", inferencer.model.scorer.vocabulary
    ).clauses
    assert "seldom" not in {check.kind for c in clauses for o in c.options for check in o}


def test_what_names_nothing_visible_is_refused_and_the_rest_is_answered(ask):
    *refused, italian = ask(
        *("asdfgh", "democracy", "how many people are there?", "a conniving woman", "an embezzler"),
        *("un tipo de poco fiar", "someone holding a grudge", "a person who is not smiling"),
        "a conniving man in a coat",
        "una donna con una giacca verde",
    )
    assert all("nothing visible" in answer.refusal and not who(answer) for answer in refused)
    assert who(italian) == {"green jacket"}


def test_a_judgement_that_no_list_holds_changes_no_score(ask):
    plain, judged = ask("the woman in a green jacket", "the conniving woman in a green jacket")
    assert judged.scores == plain.scores and judged.unchecked == ("conniving",)


def test_several_people_and_exceptions(ask):
    him, her = "the man in a black jacket", "the woman in green"
    both, others, men = ask(
        f"{him} and {her}",
        "everyone except the man in green",
        "men in blue but not the one in shorts",
    )
    assert who(both) == {"black jacket", "green jacket"}
    assert who(men) == {"man in blue"}
    assert who(others) == EVERYONE  # She is in green, but no man.
    assert who(*ask(f"everyone except {her}")) == EVERYONE - {"green jacket"}


@pytest.mark.parametrize(
    ("text", "read_as", "unchecked"),
    [
        ("A man in a red coat.", "man; red coat", ()),
        ("the guy wearing a crimson leather overcoat", "man; leather red coat", ()),
        ("a man in a red jaket, walking by the door", "man; red jacket; walking", ("by the door",)),
        ("a nurse in grey pants and a white top", "person; white top; gray trousers", ("nurse",)),
        (
            "two men in a black jacket and a white shirt",
            "man; black jacket; white shirt",
            ("two",),
        ),
        ("a woman in red and a dog", "woman; red clothes; dog", ()),
        ("everyone visible in this video", "person", ()),
        ("Person: female, red jacket", "woman; red jacket", ()),
        ("a wheelchair user", "person; riding wheelchair", ()),
        ("a dog owner", "person; dog", ("owner",)),
        ("schoolgirls", "little girl", ()),
        ("all but the blonde woman", "person except woman; blond hair", ()),
        ("everyone but the blonde woman", "person except woman; blond hair", ()),
    ],
)
def test_an_answer_says_what_was_checked(inferencer, text, read_as, unchecked):
    understanding = inferencer.model.understand(text)
    assert (understanding.read_as, understanding.unchecked) == (read_as, unchecked)


def at_night(pictures):
    noise = np.random.default_rng(0).normal(0, 3, pictures.shape)
    return np.uint8(np.clip(pictures.mean(-1, keepdims=True) * (1, 0.85, 1.05) + noise, 0, 255))


def test_colours_are_judged_on_colour_frames_only(ask, inferencer, pictures, tmp_path):
    texts = ["a woman in a green jacket", "someone in a pink shirt", "someone in a gray top"]
    dusk = np.concatenate([pictures[:3], at_night(pictures[3:])])
    answers = inferencer(write_video(tmp_path / "dusk.mp4", dusk, 5), texts).answers
    assert [who(answer) for answer in answers[:2]] == [{"green jacket"}, {"pink shirt"}]
    assert who(answers[2]) == who(*ask(texts[2]))


def test_a_tinted_night_has_no_colours(inferencer, pictures, tmp_path):
    video = write_video(tmp_path / "night.mp4", at_night(pictures), 5)
    with pytest.warns(InputWarning, match="no colour"):
        assert not who(*inferencer(video, "someone in a purple top").answers)
