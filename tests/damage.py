"""What a crash or a failing disk does to a file."""

import os


def flip_a_bit(path):
    """It keeps the file's size and time, as a disk's fault would."""
    before, content = path.stat(), bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


def empty(path):
    os.truncate(path, 0)


DAMAGES = [flip_a_bit, cut_short, empty]
