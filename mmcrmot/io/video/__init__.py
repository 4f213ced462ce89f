"""Videos and image folders, decoded with PyAV. `mmcrmot.io.views` is the way in.

| Step | File |
|---|---|
| find what a view's name points to, and check its size and rate | `sources.py`, `limits.py` |
| open a container, and demultiplex its packets | `container.py` |
| list a video's frames without decoding them | `frame_table.py`, `stamps.py` |
| or list a folder's images | `image_folder.py` |
| repair the timestamps | `frame_times.py` |
| seek to a frame and decode it | `decoder.py`, `hardware.py` |
| convert it to upright RGB, with tone mapping for HDR | `frames.py`, `tone_mapping.py` |
"""
