import pytest

from mmcrmot.language import parse
from mmcrmot.language.classes import class_name, other_class
from mmcrmot.language.vocabulary import default_vocabulary


def refused(text, target):
    return other_class(parse(text), class_name(target, default_vocabulary())) is not None


@pytest.mark.parametrize("target", ["Man", "child", "head", "Human body", "person_sitting"])
def test_a_detector_may_have_its_own_name_for_people(target):
    assert not refused("a man in a red coat", target)
    assert refused("a dog", target)


@pytest.mark.parametrize("target", ["car", "horse", "teddy bear", "baby stroller"])
def test_other_classes_are_not_people(target):
    assert refused("a man in a red coat", target)
