"""Tracking within one view.

1. `camera_motion.py`: camera-motion compensation.
2. `tracker.py`: hierarchical tracklet association and Hungarian assignment, with the
   constant-velocity model of `motion.py`.
3. `false_tracks.py`: false-track removal.
4. `duplicates.py`: duplicate-track merging.
5. `interpolation.py`: smoothing, and interpolation through occlusions.
"""
