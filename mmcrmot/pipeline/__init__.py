"""The three rows of work, over stages that a model supplies.

| Per | Steps | File |
|---|---|---|
| camera and segment | sample, decode, detect, embed | `detection.py` |
| camera and window | encode each person's best crops | `features.py`, `crop_encoding.py` |
| site | associate in windows, and store the tracks | `association.py` |
| question | score, select, cut the ranking | `answering.py` |
| run | write track files, mosaics and the report | `publishing.py`, `reporting.py` |
"""
