Collections:
  - Name: Zero-shot
    README: configs/zero_shot/README.md

Models:
  - Name: zero_shot
    In Collection: Zero-shot
    Config: configs/zero_shot/zero_shot.py
  - Name: zero_shot_rtmdet-tiny
    In Collection: Zero-shot
    Config: configs/zero_shot/zero_shot_rtmdet-tiny.py
  - Name: zero_shot_rtdetr-v2
    In Collection: Zero-shot
    Config: configs/zero_shot/zero_shot_rtdetr-v2.py
  - Name: zero_shot_fast
    In Collection: Zero-shot
    Config: configs/zero_shot/zero_shot_fast.py
  - Name: zero_shot_accurate
    In Collection: Zero-shot
    Config: configs/zero_shot/zero_shot_accurate.py
  - Name: zero_shot_refer-kitti
    In Collection: Zero-shot
    Config: configs/zero_shot/zero_shot_refer-kitti.py
  - Name: zero_shot_refer-kitti-v2
    In Collection: Zero-shot
    Config: configs/zero_shot/zero_shot_refer-kitti-v2.py
