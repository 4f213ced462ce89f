"""The labelling tool: from tracks to attributes, descriptions, paraphrases and a dataset.

| Step | File |
|---|---|
| the attributes and their values | `attributes.py`, `scheme.py` |
| propose each identity's attributes, to be corrected | `proposals.py`, `attribute_sheet.py` |
| write descriptions, and find whom each means | `descriptions.py` |
| paraphrase them, and check the meaning | `paraphrases.py`, `endpoint.py`, `meaning.py` |
| export | `layouts.py`, `statistics.py` |

`steps.py` runs them in a `workspace.py`.
"""

from mmcrmot.language import parse

__all__ = ["parse"]
