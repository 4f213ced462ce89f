"""Prompt sets for the details of a thing, each against its natural rivals: leather or puffer?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mmcrmot.language import Kind, Mention
from mmcrmot.language.query.structure import PromptSet, choice

_GARMENTS = (Kind.TOP, Kind.BOTTOM, Kind.OUTFIT)
_FABRICS = {name: name for name in ("leather", "denim", "knitted", "cotton", "nylon")}
#: What can have the details, and the word that asks for each rival.
_RIVALS: list[tuple[Sequence[Kind], dict[str, str]]] = [
    ((*_GARMENTS, Kind.HEADWEAR, Kind.HELD), _FABRICS | {"padded": "puffer"}),
    (_GARMENTS, {"high-visibility": "high-visibility", "plain": "plain", "dark": "dark"}),
    ((Kind.TOP,), {"hooded": "hooded", "collared": "collared", "crew": "crew-neck"}),
    (_GARMENTS, {"loose": "baggy", "tight": "tight"}),
    (_GARMENTS, {"long": "long", "short": "short"}),
    ((Kind.HELD,), {"large": "large", "small": "small"}),
    ((Kind.HAIR,), {"curly": "curly", "straight": "straight"}),
]
_SLEEVES = {
    name: f"a person wearing a {name} shirt"
    for name in ("long-sleeved", "short-sleeved", "sleeveless")
}


def detail_prompts(mention: Mention, part: str, built_in: bool) -> Iterator[PromptSet]:
    """For its known details, its modifiers ("corduroy") and its trim ("with a fur collar")."""
    plain = Mention(mention.kind, mention.noun)

    def prompt(*words: str) -> str:
        return replace(plain, details=words).prompt

    for owners, rivals in _RIVALS:
        stated = [name for name in rivals if name in mention.details]
        if mention.kind in owners and 0 < len(stated) < len(rivals):
            phrases = {name: prompt(word) for name, word in rivals.items()}
            yield replace(choice("detail", part, phrases, stated, (), built_in), details=(*stated,))
    stated = [name for name in _SLEEVES if name in mention.details]
    if mention.kind in (Kind.TOP, Kind.OUTFIT) and 0 < len(stated) < len(_SLEEVES):
        yield replace(choice("sleeves", "torso", _SLEEVES, stated), details=(*stated,))
    usual = tuple(map(prompt, ("plain", "cotton" if mention.kind in _GARMENTS else "simple")))
    own = {words: prompt(words) for words in mention.modifiers}
    own |= {words: f"{plain.prompt} {words}" for words in mention.trim}
    for words, phrase in own.items():
        if phrase not in usual:
            family = (phrase, *usual)
            yield PromptSet("open", part, family[:1], usual, family, False, details=(words,))
