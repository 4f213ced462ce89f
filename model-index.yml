Import:
  - configs/zero_shot/metafile.yml
  - configs/crtracker/metafile.yml
  - configs/transrmot/metafile.yml
  - configs/temprmot/metafile.yml
  - configs/reid/metafile.yml
