Collections:
  - Name: CRTracker
    Paper:
      Title: Cross-View Referring Multi-Object Tracking
    Code:
      URL: https://github.com/chen-si-jia/CRMOT
    README: configs/crtracker/README.md

Models:
  - Name: crtracker
    In Collection: CRTracker
    Config: configs/crtracker/crtracker.py
  - Name: crtracker_no_prediction_module
    In Collection: CRTracker
    Config: configs/crtracker/crtracker_no_prediction_module.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Cross-View Referring Multi-Object Tracking
        Dataset: CRTrack in-domain
        Metrics: {CVRIDF1: 47.54, CVRMA: 28.68}
  - Name: crtracker_paper
    In Collection: CRTracker
    Config: configs/crtracker/crtracker_paper.py
  - Name: crtracker_released
    In Collection: CRTracker
    Config: configs/crtracker/crtracker_released.py
    Metadata:
      Source of Results: published, not measured with mmcrmot
    Results:
      - Task: Cross-View Referring Multi-Object Tracking
        Dataset: CRTrack in-domain
        Metrics: {CVRIDF1: 54.88, CVRMA: 35.97}
      - Task: Cross-View Referring Multi-Object Tracking
        Dataset: CRTrack cross-domain
        Metrics: {CVRIDF1: 12.52, CVRMA: 2.32}
  - Name: crtracker_small
    In Collection: CRTracker
    Config: configs/crtracker/crtracker_small.py
