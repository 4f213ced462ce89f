"""Reading sentences by rule. Pure Python."""

from mmcrmot.language.mentions import Colour, Description, Kind, Mention
from mmcrmot.language.parser import parse
from mmcrmot.language.vocabulary import Vocabulary

__all__ = ["Colour", "Description", "Kind", "Mention", "Vocabulary", "parse"]
