"""Detectors: frames in, boxes out. `base.py` has the interface.

| Detector | File |
|---|---|
| a transformers model, such as DETR (Carion et al., 2020) | `transformers_detector.py` |
| a model of MMDetection | `mmdet_detector.py` |
| CenterNet (Zhou et al., 2019) with Re-ID heads, for CRTracker | `centernet.py` |
| MOTChallenge detection files | `file_detector.py` |
| none, for answering from a finished index | `absent.py` |

`TransformersDetector` spends its pixels where people are:

| Step | File |
|---|---|
| once for each view, find which way up the camera is | `turning.py` |
| choose regions of interest, by frame differencing and the last boxes | `focus.py`, `windows.py` |
| pack the regions into one network input | `collage.py`, `detr_positions.py` |
| detect tiny people again in close-ups (coarse to fine) | `magnifier.py` |
| detect a crowd again in close-ups, and fuse the boxes | `crowds.py` |
"""
