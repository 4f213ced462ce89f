"""From a sentence to a query, by rule and without a network.

| Step | File |
|---|---|
| normalise its spelling | `sentences.py` |
| cut out judgements of character or intent | `judgements.py`, `judging_words.py` |
| take out conditions on motion, place, time and company | `conditions/` |
| split it into one description for each person | `groups.py` |
| tokenise | `vocabulary.py`, `english.py` |
| chunk noun phrases, and parse them into mentions | `phrases.py`, `parser.py`, `mentions.py` |
| compare its class with the tracked one, or refuse it | `classes.py`, `refusals.py` |
| compile the mentions to prompts | `query/` |
"""

from mmcrmot.language.mentions import Colour, Description, Kind, Mention
from mmcrmot.language.parser import parse
from mmcrmot.language.vocabulary import Vocabulary

__all__ = ["Colour", "Description", "Kind", "Mention", "Vocabulary", "parse"]
