"""Read a sentence into mentions, by rule."""

from dataclasses import replace
from itertools import pairwise

from mmcrmot.language import english
from mmcrmot.language.mentions import WORN, Description, Kind, Mention
from mmcrmot.language.phrases import Phrase, split_phrases
from mmcrmot.language.vocabulary import Token, Vocabulary, default_vocabulary

_VERBS = ("wear", "hold", "ride", "in", "with")
_ANYONE = Mention(Kind.PERSON, "person")
_ON_EVERYONE = (Kind.HAIR, Kind.TOP, Kind.BOTTOM, Kind.SHOES, Kind.OUTFIT)
_MOST_MODIFIERS = 2  # more unknown words in a row are a clause, or another language
_POSSESSIVES = ("his", "her", "their")


def parse(sentence: str, vocabulary: Vocabulary | None = None) -> Description:
    """What a sentence says about its target. Any text is accepted; see `Description.unknown`."""
    return _Reader(sentence, vocabulary or default_vocabulary()).read()


def _may_be_a_thing(token: Token) -> bool:
    return token.is_strange and token.value.removesuffix("s") not in english.BODY


class _Reader:
    """Walks once through a sentence's phrases, keeping the verb and the negation in force."""

    def __init__(self, sentence: str, vocabulary: Vocabulary) -> None:
        self.sentence = sentence
        self.vocabulary = vocabulary
        self.tokens = vocabulary.tokenize(sentence)
        self.phrases = list(split_phrases(self.tokens))
        self.mentions: list[Mention] = []
        self.target: int | None = None  # position in `mentions`
        self.unknown = {token for token in self.tokens if token.role == "unknown" or token.doubtful}
        self.index = 0  # position in `phrases`
        self.verb: str | None = None
        self.negation: Token | None = None
        self.bystander: str | None = None  # "person" or "thing", while one is being described
        self.adjacent = False  # whether the previous phrase gave a mention
        self.joined = False  # whether only "and" stands between the last two mentions

    def read(self) -> Description:
        for index, phrase in enumerate(self.phrases):
            self.index = index
            if not phrase.lead:
                self.negation = None  # "a barefoot boy"
            for token in phrase.lead:
                self._obey(token, phrase)
            if self._is_trim(phrase):
                self._add_trim(phrase)
            elif self._is_aside(phrase):
                self.unknown.update(phrase.lead, phrase.tokens)
                self.adjacent = False
            else:
                self.adjacent = self._read_phrase(phrase)
        # Words after the last phrase lead to nothing: "a man leaving", "someone riding".
        end = self.phrases[-1].tokens[-1].end if self.phrases else 0
        self.unknown.update(
            t for t in self.tokens if t.start >= end and t.role in ("near", "hold", "ride")
        )
        target = None if self.target is None else self.mentions.pop(self.target)
        denied = [m for m in self.mentions if m.kind == Kind.PERSON and m.negated]
        if denied and target in (None, _ANYONE):  # "everyone except women"
            self.mentions.remove(target := denied[0])
        return Description(
            target and self._with_pronoun(target), tuple(self.mentions), self._unknown_runs()
        )

    def _with_pronoun(self, target: Mention) -> Mention:
        """The person of "A person in red. She has a bag" is a woman."""
        pairs = pairwise(self.tokens)
        opening = (b.value for a, b in pairs if a.role == "stop" and b.value in english.SUBJECTS)
        said = {english.SUBJECTS[word].split()[0] for word in opening}
        if target != _ANYONE or len(said) != 1:
            return target
        return replace(target, noun=min(said), gender=self.vocabulary.genders.get(min(said)))

    def _obey(self, token: Token, phrase: Phrase) -> None:
        """Update the state for a function word that leads the phrase."""
        if token.role in ("no", "not"):
            self.negation = token
        elif token.role == "but" and self.verb is None and self._only_anyone():
            self.negation = token  # "everyone but the man in red"
        elif self.negation and self.negation not in phrase.lead:
            goes_on = {
                "or": True,
                "article": True,
                "and": self.negation.role != "no",  # "no hat and a red coat"
                "comma": self._list_ends_in_or(),
            }
            if not goes_on.get(token.role, self._is_exception(-1) or phrase.follows("or")):
                self.negation = None
        if token.role in _VERBS:
            self.verb = token.role
        if token.role == "near":
            self.bystander = "thing"
        elif token.role in ("comma", "stop") or (
            token.role in _VERBS and self.bystander == "thing"
        ):
            self.bystander = None

    def _is_exception(self, offset: int = 0) -> bool:
        """Whether a phrase near the current one is the person of "except the man in red"."""
        pair = self.phrases[max(self.index + offset, 0) : self.index + offset + 2]
        if self.negation is None or len(pair) < 2 or pair[0].head is None:
            return False
        described = pair[1].follows(*_VERBS) and not pair[1].follows("comma", "stop", "and")
        return pair[0].head.kind == Kind.PERSON and described and self.verb != "hold"

    def _only_anyone(self) -> bool:
        return self.mentions == [_ANYONE]

    def _list_ends_in_or(self) -> bool:
        """Whether the current phrase continues a list such as "a hat, a bag or glasses"."""
        for position in range(self.index, len(self.phrases)):
            roles = {token.role for token in self.phrases[position].lead} - {"article", "comma"}
            if roles:
                return roles == {"or"}
        return False

    def _is_named_again(self, phrase: Phrase) -> bool:
        """Whether it is the second man of "A man in red. The man has a bag"."""
        if self.target is None or phrase.head is None or phrase.head.kind != Kind.PERSON:
            return False
        opens = [token.value for token in phrase.lead[-2:]] in ([".", "the"], [".", "this"])
        return opens and phrase.head.value in (self.mentions[self.target].noun, "person")

    def _is_trim(self, phrase: Phrase) -> bool:
        """Whether it is the logo of "a shirt with a white logo"."""
        previous = self.mentions[-1] if self.mentions and self.adjacent else None
        if previous is None or previous.kind not in WORN or previous.noun == "clothes":
            return False
        leads = [token.value for token in phrase.lead if token.role != "article"]
        last = phrase.tokens[-1].value
        named = last in english.TRIM or last.removesuffix("s") in english.TRIM
        return leads in (["with"], ["has"]) and named and not (self.negation or self.bystander)

    def _add_trim(self, phrase: Phrase) -> None:
        words = "with " + self._spelled([*phrase.lead[1:], *phrase.tokens])
        self.unknown.update(phrase.lead, phrase.tokens)
        self.mentions[-1] = replace(self.mentions[-1], trim=(*self.mentions[-1].trim, words))
        self.adjacent = False

    def _spelled(self, tokens: list[Token]) -> str:
        return " ".join(self.sentence[token.start : token.end].lower() for token in tokens)

    def _modifiers(self, phrase: Phrase) -> tuple[str, ...]:
        """The unknown words next to its noun or its known qualities, as one run."""
        words = [token for token in phrase.body if token.is_strange and token.value.isalpha()]
        after_a_lead = bool(phrase.lead) and phrase.lead[-1].role in (
            *_VERBS,
            "article",
            "and",
            "comma",
        )
        known = next((token.start for token in phrase.body if token.role != "unknown"), 0)
        # In "she adorns a coat" and "adorning black shorts", the unknown word is a verb.
        words = [t for t in words if after_a_lead or (known and t.start > known)]
        return (self._spelled(words),) if 0 < len(words) <= _MOST_MODIFIERS else ()

    def _is_aside(self, phrase: Phrase) -> bool:
        """Whether the phrase is about somebody or something other than the target."""
        previous = self.mentions[-1] if self.mentions and self.adjacent else None
        people = self.vocabulary.nouns[Kind.PERSON]
        if previous and previous.kind == Kind.HELD and previous.noun in people:
            if [token.role for token in phrase.lead[:1]] == ["in"]:  # "carrying a child in red"
                self.bystander = "person"
        elif phrase.head and phrase.head.kind == Kind.PERSON:
            # A second person, unless carried, denied, or listed as in "men and women".
            listed = previous and previous.kind == Kind.PERSON and not phrase.follows("with")
            second = self.target is not None and not (listed or self.negation)
            if not self.mentions or self._is_named_again(phrase):  # "look at the man"
                self.bystander = None
            elif self.bystander or (second and self._kind_of(phrase, phrase.head) != Kind.HELD):
                self.bystander = "person"
        elif self.bystander == "thing":
            on_a_body = phrase.head and phrase.head.kind in (*WORN, Kind.HAIR)
            if on_a_body or phrase.follows_word(*_POSSESSIVES):  # "looking at her phone"
                self.bystander = None
        elif not (self.bystander or phrase.head) and phrase.body[-1].role == "unknown":
            # These colours are not those of clothes: "on a red bench", "with pale skin".
            uncounted = not (phrase.follows("article") or phrase.body[-1].value.endswith("s"))
            return phrase.preposition == "on" or (phrase.preposition == "with" and uncounted)
        return self.bystander is not None

    def _read_phrase(self, phrase: Phrase) -> bool:
        """Record what the phrase says; False if it says nothing that we know."""
        if phrase.head is None:
            self._take_unknown_noun(phrase)
        if phrase.head is None:
            return self._read_qualities(phrase)
        kind = self._kind_of(phrase, phrase.head)
        if self._is_exception():
            # "Not both a man and in red" is beyond a list of mentions; the features are denied.
            self.unknown.update(phrase.tokens if phrase.head.value != "person" else ())
            return False
        if self._is_named_again(phrase):
            return False
        if kind == Kind.PERSON:
            self._read_person(phrase, phrase.head)
        else:
            self._add(phrase, Mention(kind, phrase.head.value, modifiers=self._modifiers(phrase)))
        return True

    def _take_unknown_noun(self, phrase: Phrase) -> None:
        """Make a noun of the last word in "a red kayak", "holding a kite" or "without a kite"."""
        body = phrase.body
        actions = (
            index
            for index, token in enumerate(body)
            if token.role == "unknown" and token.value.endswith(("ing", "ed"))
        )
        end = next(actions, len(body))
        if not (end and _may_be_a_thing(body[end - 1])):
            return
        coloured = any(token.colour for token in body[:end])
        counted = phrase.follows("article") or body[end - 1].value.endswith("s")
        opens = not self.mentions and self.verb is None and phrase.follows("article")
        lacking = phrase.follows("no") or (counted and phrase.follows_word("without"))
        if opens or lacking or (counted if coloured else phrase.follows("wear", "hold", "ride")):
            phrase.body, phrase.head = body[: end - 1], body[end - 1]

    def _kind_of(self, phrase: Phrase, head: Token) -> Kind:
        if self.verb == "hold":
            # A garment is carried only if it comes right after the verb: "holding a coat".
            if head.kind in WORN and phrase.follows("hold"):
                return Kind.HELD
            if head.kind in (Kind.PERSON, Kind.OTHER) and phrase.follows("hold", "and", "or"):
                return Kind.HELD
        return Kind.TRANSPORT if head.kind == Kind.OTHER and phrase.follows("ride") else head.kind

    def _read_person(self, phrase: Phrase, head: Token) -> None:
        nouns = (*phrase.values("noun"), head.value)
        genders = [self.vocabulary.genders.get(noun) for noun in nouns]
        ages = [self.vocabulary.ages.get(noun) for noun in nouns]
        person = Mention(
            Kind.PERSON,
            head.value,
            gender=next(filter(None, genders), None),
            age="child" if "child" in ages else next(filter(None, ages), None),
        )
        self.verb = None
        qualities = [token for token in phrase.body if token.role == "detail"]
        qualities = [token for token in qualities if token.value != "all"]  # "all men"
        self._add(Phrase(phrase.lead, qualities, head), person)
        if any(token.role == "hair colour" for token in phrase.body):
            colours = [token for token in phrase.body if token.role != "detail"]
            self._add(Phrase([], colours), Mention(Kind.HAIR, "hair"))
        else:  # "A white man" says nothing about clothes.
            self.unknown.update(t for t in phrase.body if t.role in ("colour", "pattern"))

    def _read_qualities(self, phrase: Phrase) -> bool:
        """Find the owner of qualities that have no noun after them."""
        coloured = any(token.colour for token in phrase.body)
        previous = self.mentions[-1] if self.mentions and self.adjacent else None
        known = coloured or phrase.values("pattern") or phrase.values("detail")
        if not known or phrase.follows("hold"):  # "holding an orange"
            self.unknown.update(phrase.body, phrase.lead if self.negation else ())
            self.negation = None
            return False
        if phrase.values("hair colour") and not (previous and previous.kind == Kind.HAIR):
            self._add(phrase, Mention(Kind.HAIR, "hair"))
        elif previous and self._qualifies(phrase, previous):
            self._amend(phrase, previous)
        elif coloured or phrase.values("pattern") or phrase.follows("wear", "in"):
            self._add(phrase, Mention(Kind.OUTFIT, "clothes"))
        else:
            self.unknown.update(phrase.body, phrase.lead if self.negation else ())
            return False
        return True

    def _qualifies(self, phrase: Phrase, previous: Mention) -> bool:
        """Whether qualities belong to the noun before them, as in "whose jacket is red"."""
        coloured = any(token.colour for token in phrase.body)
        if phrase.follows("wear", "stop"):
            return False
        if previous.kind == Kind.PERSON:
            return phrase.follows("is") and not coloured and not phrase.follows("in")
        if phrase.follows("in"):
            bare = not previous.colours and not previous.negated
            return bare and previous.kind in WORN and not phrase.follows("comma", "and", "not")
        if phrase.follows("with"):  # "with white stripes", "with a hood"
            return previous.kind in WORN
        another = phrase.follows("article") and bool(previous.colours) and coloured
        return another or not phrase.follows("and") or phrase.follows("not")

    def _amend(self, phrase: Phrase, previous: Mention) -> None:
        # Everyone has a top, but "a hat that is not red" also asks for a hat.
        described = bool(previous.colours) or previous.kind not in _ON_EVERYONE
        if described and (self.negation or phrase.follows("or", "and")):
            # A second thing: "a red coat, not blue", "a red coat or a blue one".
            self._add(phrase, Mention(previous.kind, previous.noun))
            return
        options = [new for old in previous.options for new in self._qualify(old, phrase)]
        self.mentions[-1] = replace(
            options[0],
            alternatives=tuple(options[1:]),
            negated=previous.negated or self.negation is not None,
            words=self.sentence[previous.start : phrase.tokens[-1].end],
        )
        if phrase.follows_word("are", "were") and self.joined and not previous.colours:
            first = self.mentions[-2]  # "whose jacket and trousers are black"
            if first.kind in WORN and not (first.colours or first.alternatives):
                colours, negated = self.mentions[-1].colours, self.mentions[-1].negated
                self.mentions[-2] = replace(first, colours=colours, negated=negated)
        self.negation = None

    def _qualify(self, mention: Mention, phrase: Phrase) -> list[Mention]:
        """The mention with the phrase's qualities, once for each alternative."""
        patterns = phrase.values("pattern") or (mention.pattern,)
        details = (*mention.details, *phrase.values("detail"))
        age = mention.age
        if mention.kind == Kind.PERSON and age != "child":
            age = next(filter(None, map(self.vocabulary.ages.get, details)), age)
        return [
            replace(
                mention,
                colours=tuple(dict.fromkeys(mention.colours + colours)),
                pattern=pattern,
                details=details,
                age=age,
            )
            for colours in phrase.colour_options()
            for pattern in (patterns if phrase.values("or") else patterns[:1])
        ]

    def _add(self, phrase: Phrase, plain: Mention) -> None:
        start, end = phrase.tokens[0].start, phrase.tokens[-1].end
        options = self._qualify(replace(plain, words=self.sentence[start:end], start=start), phrase)
        negated = self.negation is not None
        if self._is_alternative(phrase, plain.kind, negated):
            if (
                not (phrase.body or phrase.follows("article"))
                and plain.kind == self.mentions[-1].kind
            ):
                # "A brown jacket or coat" is brown either way.
                options = [replace(options[0], colours=self.mentions[-1].options[-1].colours)]
            options = [*self.mentions[-1].options, *options]
            if not phrase.follows("and", "or"):  # "A person, female" is one woman.
                options = [option for option in options if option != _ANYONE] or options[:1]
            self.mentions[-1] = replace(
                options[0],
                alternatives=tuple(options[1:]),
                negated=negated,
                start=self.mentions[-1].start,
                words=self.sentence[self.mentions[-1].start : end],
            )
            return
        if self.target is None and not negated and self._is_target(plain.kind):
            self.target = len(self.mentions)
        self.mentions.append(replace(options[0], alternatives=tuple(options[1:]), negated=negated))
        self.joined = self.adjacent and [token.role for token in phrase.lead] == ["and"]

    def _is_target(self, kind: Kind) -> bool:
        if kind == Kind.PERSON:
            return True
        if self.mentions or self.verb or kind not in (Kind.TRANSPORT, Kind.OTHER):
            return False
        return not any(  # "a bearded man"
            phrase.head and phrase.head.kind == Kind.PERSON and not phrase.follows(*_VERBS, "near")
            for phrase in self.phrases[self.index + 1 : self.index + 2]
        )

    def _is_alternative(self, phrase: Phrase, kind: Kind, negated: bool) -> bool:
        if not self.mentions or not self.adjacent or self.mentions[-1].negated != negated:
            return False
        same_kind = self.mentions[-1].kind == kind
        if kind == Kind.PERSON:  # Nobody is both of "men and women".
            return same_kind and phrase.follows("and", "or", "comma")
        if phrase.follows("or"):
            return not phrase.follows("no", "not") or negated
        return same_kind and phrase.follows("comma") and self._list_ends_in_or()

    def _unknown_runs(self) -> tuple[str, ...]:
        spans: list[list[int]] = []
        in_run = False
        for token in self.tokens:
            if token in self.unknown and token.role not in ("comma", "stop"):
                if not in_run:
                    spans.append([token.start, token.end])
                spans[-1][1] = token.end
                in_run = True
            elif token.role != "filler":
                in_run = False
        return tuple(self.sentence[start:end] for start, end in spans)
