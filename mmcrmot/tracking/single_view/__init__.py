"""Tracking within one view.

1. `camera_motion.py`: camera-motion compensation.
2. `amodal.py`: amodal completion of half-hidden boxes.
3. `tracker.py`: hierarchical tracklet association and Hungarian assignment, with the
   constant-velocity model of `motion.py`.
4. `false_tracks.py`: false-track removal.
5. `duplicates.py`: duplicate-track merging, and removal of tracks on a part of someone.
6. `interpolation.py`: smoothing, and interpolation through occlusions.
"""
