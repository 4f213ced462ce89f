"""What is stored: the index, and the results folder around it.

| Part | File |
|---|---|
| the manifest: views, stage keys, the model's recipe | `manifest.py` |
| Parquet files stamped with their key | `tables.py` |
| detections and appearance embeddings, per camera and segment | `segments.py` |
| tracks by window, their tracklets, and crop features | `store.py`, `stored_tracks.py` |
| an index for each further class | `classes.py` |
| the user's edits | `edits.py`, `editing.py` |
| reading and migrating format 1 | `format_1.py`, `migration.py` |
| track files and `results.json` | `results_folder.py`, `summary.py` |
| locking, and care for users' files | `owned_folder.py` |
"""
