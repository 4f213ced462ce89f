"""The associator of CRTracker's release.

1. `deepsort.py`: DeepSORT in each view: Kalman filter, matching cascade, Hungarian assignment.
2. `associator.py`: MvMHAT's cross-view matching, which hands out the ids.
"""
