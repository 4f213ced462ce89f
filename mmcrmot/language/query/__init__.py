"""Compiling a sentence to one `Query`. Scoring it is the work of `models/scorers/attribute`.

| Step | File |
|---|---|
| split it into wanted and excepted descriptions, or refuse it | `compiler.py` |
| turn each description into clauses and a sentence prompt | `conjunctions.py` |
| give each mention its positive and negative prompts | `subject_prompts.py`, `feature_prompts.py` |
| do the same for its details, and for the side that shows | `detail_prompts.py`, `facing.py` |
| say how it was read, and which words nothing checks | `explaining.py` |

`structure.py` has the types.
"""

from mmcrmot.language.query.compiler import QueryCompiler, Topic
from mmcrmot.language.query.structure import Clause, Conjunction, PromptSet, Query

__all__ = ["Clause", "Conjunction", "PromptSet", "Query", "QueryCompiler", "Topic"]
