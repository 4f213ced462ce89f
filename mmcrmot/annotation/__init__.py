"""Sentences to attributes and back. Pure Python.

`parse` reads free wording into mentions. `AttributeSchema` reduces those to CRTrack's eight
attributes, and writes attributes as a sentence.
"""

from mmcrmot.annotation.attributes import Attributes, AttributeSchema
from mmcrmot.language.mentions import Colour, Description, Kind, Mention
from mmcrmot.language.parser import parse
from mmcrmot.language.vocabulary import Vocabulary

__all__ = [
    "AttributeSchema",
    "Attributes",
    "Colour",
    "Description",
    "Kind",
    "Mention",
    "Vocabulary",
    "parse",
]
