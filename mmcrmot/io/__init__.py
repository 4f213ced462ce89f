"""Reading and writing videos, box files, labels and caches."""
