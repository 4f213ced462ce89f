import pytest

from mmcrmot.language import Vocabulary
from mmcrmot.language.query import QueryCompiler, Topic

COMPILER = QueryCompiler(Vocabulary(), lambda _: Topic.APPEARANCE, "person")


@pytest.mark.parametrize(
    ("text", "read_as"),
    [
        ("facing the camera", "person; facing the camera"),
        ("people who face the camera", "person; facing the camera"),
        ("a man who is not facing away", "man; facing the camera"),
        ("a man with no hat, facing us", "man; not hat; facing the camera"),
        ("a man facing the camera in a red coat", "man; red coat; facing the camera"),
        ("people who aren't facing the camera", "person; facing away"),
        ("a man who doesn\N{RIGHT SINGLE QUOTATION MARK}t face the camera", "man; facing away"),
        ("a man in red but never facing the camera", "man; red clothes; facing away"),
        ("everyone except those who are facing the camera", "person; facing away"),
        ("everyone but those facing the camera", "person; facing away"),
        ("a woman facing away from the camera", "woman; facing away"),
    ],
)
def test_the_side_that_shows(text, read_as):
    understanding = COMPILER.compile(text).understanding
    assert (understanding.read_as, understanding.unchecked) == (read_as, ())


@pytest.mark.parametrize(
    "text",
    [
        "a man in red facing away from the door",
        "a man in red talking to a woman who is facing away",
        "a man in red, facing the camera or facing away",
        "a man in red with his face away",
    ],
)
def test_other_facing_is_left_unchecked(text):
    query = COMPILER.compile(text)
    assert query.understanding.unchecked
    assert "facing" not in [prompt_set.kind for prompt_set in query.prompt_sets]
