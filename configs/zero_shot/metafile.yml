Collections:
  - Name: Zero-shot
    README: docs/model_zoo.md

Models:
  - Name: zero_shot
    In Collection: Zero-shot
    Config: configs/zero_shot/zero_shot.py
  - Name: zero_shot_rtmdet-tiny
    In Collection: Zero-shot
    Config: configs/zero_shot/zero_shot_rtmdet-tiny.py
