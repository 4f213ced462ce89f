Collections:
  - Name: TempRMOT
    Paper:
      Title: Bootstrapping Referring Multi-Object Tracking
      URL: https://arxiv.org/abs/2406.05039
    Code:
      URL: https://github.com/zyn213/TempRMOT
    README: configs/temprmot/README.md

Models:
  - Name: temprmot_both-decoders_refer-kitti-v2
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_both-decoders_refer-kitti-v2.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Referring Multi-Object Tracking
        Dataset: Refer-KITTI-V2
        Metrics: {HOTA: 34.46}
  - Name: temprmot_kitti
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_kitti.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Multiple Object Tracking
        Dataset: KITTI
        Metrics: {HOTA: 63.47}
  - Name: temprmot_memory-3-3_refer-kitti-v2
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_memory-3-3_refer-kitti-v2.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Referring Multi-Object Tracking
        Dataset: Refer-KITTI-V2
        Metrics: {HOTA: 33.64}
  - Name: temprmot_memory-4-4_refer-kitti-v2
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_memory-4-4_refer-kitti-v2.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Referring Multi-Object Tracking
        Dataset: Refer-KITTI-V2
        Metrics: {HOTA: 34.41}
  - Name: temprmot_memory-5-5_refer-kitti-v2
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_memory-5-5_refer-kitti-v2.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Referring Multi-Object Tracking
        Dataset: Refer-KITTI-V2
        Metrics: {HOTA: 34.72}
  - Name: temprmot_memory-5-6_refer-kitti-v2
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_memory-5-6_refer-kitti-v2.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Referring Multi-Object Tracking
        Dataset: Refer-KITTI-V2
        Metrics: {HOTA: 34.78}
  - Name: temprmot_mvmhat_20e_crtrack
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_mvmhat_20e_crtrack.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Cross-View Referring Multi-Object Tracking
        Dataset: CRTrack in-domain
        Metrics: {CVRIDF1: 22.18, CVRMA: 8.62}
      - Task: Cross-View Referring Multi-Object Tracking
        Dataset: CRTrack cross-domain
        Metrics: {CVRIDF1: 3.78, CVRMA: 0.39}
  - Name: temprmot_mvmhat_crtrack
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_mvmhat_crtrack.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Cross-View Referring Multi-Object Tracking
        Dataset: CRTrack in-domain
        Metrics: {CVRIDF1: 23.43, CVRMA: 10.14}
      - Task: Cross-View Referring Multi-Object Tracking
        Dataset: CRTrack cross-domain
        Metrics: {CVRIDF1: 2.68, CVRMA: 0.40}
  - Name: temprmot_object-decoder_refer-kitti-v2
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_object-decoder_refer-kitti-v2.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Referring Multi-Object Tracking
        Dataset: Refer-KITTI-V2
        Metrics: {HOTA: 31.79}
  - Name: temprmot_paper_refer-kitti
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_paper_refer-kitti.py
  - Name: temprmot_paper_refer-kitti-v2
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_paper_refer-kitti-v2.py
  - Name: temprmot_refer-kitti
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_refer-kitti.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
      Note: users of the released weights report 50.2 to 50.9 HOTA
    Results:
      - Task: Referring Multi-Object Tracking
        Dataset: Refer-KITTI
        Metrics: {HOTA: 52.21}
  - Name: temprmot_refer-kitti-v2
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_refer-kitti-v2.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Referring Multi-Object Tracking
        Dataset: Refer-KITTI-V2
        Metrics: {HOTA: 35.04}
  - Name: temprmot_scene-associator_crtrack
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_scene-associator_crtrack.py
  - Name: temprmot_small_mvmhat
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_small_mvmhat.py
  - Name: temprmot_small_scene-associator
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_small_scene-associator.py
  - Name: temprmot_temporal-decoder_refer-kitti-v2
    In Collection: TempRMOT
    Config: configs/temprmot/temprmot_temporal-decoder_refer-kitti-v2.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Referring Multi-Object Tracking
        Dataset: Refer-KITTI-V2
        Metrics: {HOTA: 34.32}
