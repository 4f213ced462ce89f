"""Affinities between tracklets that motion cannot link. `tracking/linker.py` clusters them.

1. `geometry/`: ground-plane registration of each pair of views.
2. `reidentification.py`: re-identification of people who return, and across the views that geometry
   leaves apart, on the vectors of `track_embeddings.py`.
"""
