Collections:
  - Name: Re-ID
    Paper:
      Title: Bag of Tricks and a Strong Baseline for Deep Person Re-identification
      URL: https://arxiv.org/abs/1903.07071
    README: configs/reid/README.md

Models:
  - Name: reid_resnet18
    In Collection: Re-ID
    Config: configs/reid/reid_resnet18.py
  - Name: reid_resnet18_scenes
    In Collection: Re-ID
    Config: configs/reid/reid_resnet18_scenes.py
