"""What the networks are run on.

- `schedulers.py`: frame sampling for the detector.
- `pickers.py`: crop selection for the scorer.
"""
