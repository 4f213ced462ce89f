"""Videos and image folders: opening them, timing their frames, and decoding."""
