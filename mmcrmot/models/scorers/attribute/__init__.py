"""The zero-shot scorer: a `mmcrmot.language.query.Query`, scored by a dual encoder on body parts.

| Step | File |
|---|---|
| correct each crop's light, and tell if it has no colour | `scorer.py`, `monochrome.py` |
| encode its parts, and count their pixels by colour name | `scorer.py`, `colour_names.py` |
| classify the words that the parser lacks, with a linear probe | `topics.py` |
| pool similarities by identity, on the parts that show | `similarities.py` |
| lay them out by prompt set, clause and description | `measurements.py` |
| map those to a score between 0 and 1 | `decision.py`, `calibration.py` |
"""
