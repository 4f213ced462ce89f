"""From scores to the rows that a sentence returns.

- `identity_selector.py`: a threshold on each identity's mean score.
- `frame_selectors.py`: decisions frame by frame, as in the published methods.
"""
