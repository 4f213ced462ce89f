Collections:
  - Name: TransRMOT
    Paper:
      Title: Referring Multi-Object Tracking
    Code:
      URL: https://github.com/wudongming97/RMOT
    README: configs/transrmot/README.md

Models:
  - Name: transrmot_kitti
    In Collection: TransRMOT
    Config: configs/transrmot/transrmot_kitti.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Multiple Object Tracking
        Dataset: KITTI
        Metrics: {HOTA: 61.52}
  - Name: transrmot_mvmhat_20e_crtrack
    In Collection: TransRMOT
    Config: configs/transrmot/transrmot_mvmhat_20e_crtrack.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Cross-View Referring Multi-Object Tracking
        Dataset: CRTrack in-domain
        Metrics: {CVRIDF1: 23.30, CVRMA: 8.03}
      - Task: Cross-View Referring Multi-Object Tracking
        Dataset: CRTrack cross-domain
        Metrics: {CVRIDF1: 3.66, CVRMA: 0.20}
  - Name: transrmot_mvmhat_crtrack
    In Collection: TransRMOT
    Config: configs/transrmot/transrmot_mvmhat_crtrack.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Cross-View Referring Multi-Object Tracking
        Dataset: CRTrack in-domain
        Metrics: {CVRIDF1: 17.72, CVRMA: 5.17}
      - Task: Cross-View Referring Multi-Object Tracking
        Dataset: CRTrack cross-domain
        Metrics: {CVRIDF1: 2.15, CVRMA: 0.00}
  - Name: transrmot_refer-kitti
    In Collection: TransRMOT
    Config: configs/transrmot/transrmot_refer-kitti.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Referring Multi-Object Tracking
        Dataset: Refer-KITTI
        Metrics: {HOTA: 46.56, legacy/HOTA: 38.06}
  - Name: transrmot_refer-kitti-v2
    In Collection: TransRMOT
    Config: configs/transrmot/transrmot_refer-kitti-v2.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Referring Multi-Object Tracking
        Dataset: Refer-KITTI-V2
        Metrics: {HOTA: 31.00}
  - Name: transrmot_scene-associator_crtrack
    In Collection: TransRMOT
    Config: configs/transrmot/transrmot_scene-associator_crtrack.py
  - Name: transrmot_small_mvmhat
    In Collection: TransRMOT
    Config: configs/transrmot/transrmot_small_mvmhat.py
  - Name: transrmot_small_scene-associator
    In Collection: TransRMOT
    Config: configs/transrmot/transrmot_small_scene-associator.py
