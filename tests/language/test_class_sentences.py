import pytest

from mmcrmot.language.class_sentences import COMMON_CLASSES, sentences_by_class

CLASSES = (*COMMON_CLASSES, "horse", "train", "traffic light", "backpack", "tie", "pizza", "head")


@pytest.mark.parametrize(
    "text",
    [
        *("a man with a dog", "a man and his dog", "walking a dog", "riding a bicycle"),
        *("a cyclist", "the driver of the bus", "a train conductor", "a woman eating pizza"),
        *("a red backpack", "a tie", "a man by the car", "everyone", "walking left", "a zebra"),
    ],
)
def test_what_is_about_people_or_about_no_class_goes_whole_to_the_target(text):
    assert sentences_by_class(text, "person", CLASSES) == {"person": text}


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("parked cars", {"car": "parked cars"}),
        ("traffic lights", {"traffic light": "traffic lights"}),
        ("white vans", {"car": "white vans", "truck": "white vans"}),
        ("People and horses", {"person": "People", "horse": "horses"}),
        (
            "cars and people on the left",
            {"car": "cars on the left", "person": "people on the left"},
        ),
        ("parked cars or bicycles", {"car": "parked cars", "bicycle": "parked bicycles"}),
        ("cars and people in hats", {"car": "cars", "person": "people in hats"}),
        ("a man in red and the blue bus", {"person": "a man in red", "bus": "the blue bus"}),
    ],
)
def test_each_class_gets_its_own_words(text, parts):
    assert sentences_by_class(text, "person", CLASSES) == parts


def test_people_are_a_further_class_where_cars_are_the_target():
    assert sentences_by_class("a man", "car", COMMON_CLASSES) == {"person": "a man"}
    assert sentences_by_class("turning left", "car", COMMON_CLASSES) == {"car": "turning left"}
