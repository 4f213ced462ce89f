"""Whether two sentences ask for the same people."""

import re
from dataclasses import replace

from mmcrmot.annotation.scheme import Scheme
from mmcrmot.language.mentions import Kind, Mention
from mmcrmot.language.parser import parse
from mmcrmot.language.vocabulary import Vocabulary

# CRTrack's "coat" is whatever covers the upper body, but a shirt or a vest would say more.
_SAME_GARMENT = {"jacket": "coat", "top": "coat"}
_NEUTRAL = {"seen", "there", "there's", "this", "shown", "visible", "can", "be", "wearer", "out"}
_PRONOUNS = {"he", "him", "his", "he's", "she", "her", "hers", "she's"}
_LOGIC = ("no", "not", "or", "near")


class MeaningCheck:
    """Errs towards finding a difference: a word that the parser does not know counts as one."""

    def __init__(self, scheme: Scheme) -> None:
        wordings = [
            (wording, ways[0])
            for values in scheme.states.values()
            for ways in values.values()
            for wording in ways
        ]
        self._wordings = sorted(wordings, key=lambda pair: -len(pair[0]))
        self._vocabulary = Vocabulary()

    def difference(self, original: str, rewrite: str) -> str:
        """What the rewrite loses and adds, in words; empty if nothing."""
        before, after = self._claims(original), self._claims(rewrite)
        changes = {"loses": before - after, "adds": after - before}
        return "; ".join(
            f"{verb} {', '.join(sorted(claims))}" for verb, claims in changes.items() if claims
        )

    def _claims(self, sentence: str) -> set[str]:
        claims = set()
        for wording, state in self._wordings:
            pattern = rf"(\b(who|that) is )?\b{re.escape(wording)}\b"
            sentence, count = re.subn(pattern, "", sentence, flags=re.IGNORECASE)
            claims |= {state} if count else set()
        description = parse(sentence, self._vocabulary)
        for mention in description.mentions:
            claims |= _stated_by(mention)
        unknown = _words(" ".join(description.unknown)) - _NEUTRAL
        claims |= {f'"{word}"' for word in unknown | (_words(sentence) & _PRONOUNS)}
        tokens = self._vocabulary.tokenize(sentence)
        claims |= {f'"{sentence[t.start : t.end].lower()}"' for t in tokens if t.role in _LOGIC}
        # The parser takes any vehicle for one that is ridden, even after "pushing".
        verb = ""
        for token in tokens:
            verb = token.role if token.role in ("wear", "hold", "ride", "with") else verb
            if (token.kind, verb) in _ODD_USES:
                claims.add(_ODD_USES[token.kind, verb].format(token.value))
        return claims


_ODD_USES = {
    (Kind.TRANSPORT, "hold"): "a {} that is not ridden",
    (Kind.TRANSPORT, "wear"): "a {} that is worn",
    (Kind.HELD, "ride"): "a {} that is ridden",
}


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w']+", text.casefold()))


def _stated_by(mention: Mention) -> set[str]:
    colours = sorted((replace(colour, word="") for colour in mention.colours), key=str)
    nouns = ("coat", "trousers") if mention.noun == "clothes" else (mention.noun,)
    plain = (
        replace(mention, noun=_SAME_GARMENT.get(noun, noun), colours=tuple(colours))
        for noun in nouns
    )
    prefix = "not " if mention.negated else "holding " if mention.kind == Kind.HELD else ""
    return {prefix + item.phrase for item in plain}
