import pytest

from mmcrmot.language import Vocabulary
from mmcrmot.language.groups import split_groups

VOCABULARY = Vocabulary()
HIM, HER = "the man in blue", "the woman in red"


@pytest.mark.parametrize(
    ("text", "wanted", "excepted"),
    [
        (f"{HIM} and {HER}", [HIM, HER], []),
        (f"{HIM} or {HER}", [HIM, HER], []),
        (f"{HIM}, {HER} and a child", [HIM, HER, "a child"], []),
        (f"{HIM} and the one in red", [HIM, "the one in red"], []),
        (f"everyone except {HIM}", ["everyone"], [HIM]),
        (f"everyone but {HIM} and {HER}", ["everyone"], [HIM, HER]),
        (f"people in jeans, but not {HER}", ["people in jeans"], [HER]),
        (f"neither {HIM} nor {HER}", [], [HIM, HER]),
    ],
)
def test_each_person_gets_a_description(text, wanted, excepted):
    groups = split_groups(text, VOCABULARY)
    assert (groups.wanted, groups.excepted) == (wanted, excepted)


@pytest.mark.parametrize(
    "text",
    [
        "a man in a red and blue coat and black trousers",
        "men and women in red",
        "a woman carrying a bag and a baby",
        "a man with a hat and a dog",
        "a man next to a woman and a child",
        "a woman without a child",
        "a man in jeans, not wearing a hat",
    ],
)
def test_one_description_stays_whole(text):
    groups = split_groups(text, VOCABULARY)
    assert (groups.wanted, groups.excepted) == ([text], [])
