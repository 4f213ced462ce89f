"""Cross-view geometry without calibration.

1. `ground_plane.py`: each view's ground plane, from its boxes.
2. `trajectories.py`: ground trajectories at a regular time step.
3. `ransac.py`: RANSAC and iterative closest point, on the Procrustes and Gauss-Newton fits of
   `registration.py`. `fixed_views.py` and `moving_views.py` run it for each kind of camera.
4. `alignment.py`: affinities between the tracks of the registered views.
5. `view_pair.py`: a significance test against null hypotheses.
"""
