"""Taking conditions on motion, place, time and company out of a sentence.

| Step | File |
|---|---|
| find their wordings, unless those are part of a thing's name | `cues.py`, `english.py` |
| examples for the words that no wording has | `examples.py` |
| join them with "and", "or" and "not" | `clauses.py` |
| give each description its clauses, and keep its other words for the scorer | `reader.py` |
| say which of a detector's classes it is about | `subjects.py` |
"""

from mmcrmot.language.conditions.reader import RequestReader
from mmcrmot.language.conditions.structure import Clause, Condition, Request, Term
from mmcrmot.language.conditions.subjects import classes_needed

__all__ = ["Clause", "Condition", "Request", "RequestReader", "Term", "classes_needed"]
