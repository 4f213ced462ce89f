"""Taking conditions on motion, place, time and company out of a sentence.

| Step | File |
|---|---|
| find their wordings | `cues.py`, `quantities.py`, `english.py`, `words.py` |
| ask a text encoder about words that no wording has | `guessing.py`, `examples.py` |
| drop those that are said of a garment or a landmark | `attachment.py` |
| join them with "and", "or" and "not" | `clauses.py` |
| give each description its clauses | `reader.py`, `structure.py` |
| keep its other words for the scorer | `remainder.py` |
| say which of a detector's classes it is about | `subjects.py` |
"""

from mmcrmot.language.conditions.reader import RequestReader
from mmcrmot.language.conditions.structure import Clause, Condition, Request, Term
from mmcrmot.language.conditions.subjects import classes_needed

__all__ = ["Clause", "Condition", "Request", "RequestReader", "Term", "classes_needed"]
