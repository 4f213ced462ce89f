"""Affinities between tracklets that motion cannot link. `tracking/linker.py` clusters them.

1. `geometry/`: ground-plane registration of each pair of views.
2. `returns.py`: re-identification of people who return to a view.
3. `reidentification.py`: re-identification across the views that geometry leaves apart, on the
   mean embeddings of `track_embeddings.py`.
4. `histogram_links.py`: the same with the embedder's colour histograms, by a ratio test.
"""
