"""Reading and writing videos, box files, result folders and the index."""
