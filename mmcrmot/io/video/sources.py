"""What the name of a view points to. Only ordinary files and folders on this machine are read."""

import os
import re
import shlex
import stat
from pathlib import Path

from mmcrmot.errors import InputError

# One slash is enough, since a Path makes one of two.
_ADDRESS = re.compile(
    r"[a-z][\w+.:-]+:/|(concatf?|pipe|fd|data|file|crypto|cache|async|unix):|subfile,|[^/]*:.*@",
    re.IGNORECASE,
)
_PLAYLIST = re.compile(rb"#EXTM3U|ffconcat version|v=0\r?\n")
_MAX_PLAYLIST_BYTES = 2**24
_NO_STREAMS = "a view is a video file or a folder of images, so save the stream to a file first"


def split_source(source: str | Path) -> tuple[Path, str | None]:
    """The file or folder, and what follows a `#` to choose a video track or an image series."""
    name = os.fspath(source)
    if os.path.lexists(name):
        return Path(name), None
    path, _, choice = name.rpartition("#")
    if os.path.exists(path):
        return Path(path), choice
    if _ADDRESS.match(name):
        # The rest of it may hold a password or a token.
        scheme = re.match(r"[\w+]+:(?=/)", name)
        shown = f" ({scheme[0]}//...)" if scheme else ""
        raise InputError(f"a URL{shown} cannot be tracked; {_NO_STREAMS}")
    return Path(name), None


def choosing(path: Path, choice: object) -> str:
    """The name that makes a choice, as it is typed in a shell."""
    return shlex.quote(f"{path}#{choice}")


def file_status(path: Path) -> os.stat_result:
    """That of an ordinary file. Reading anything else might never end."""
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe, device or socket"
        raise InputError(f"cannot read {path}: it is {kind}, not an ordinary file")
    return status


def check_playlist(path: Path) -> None:
    """Refuse a playlist, whatever it is called, unless it lists only ordinary files.

    FFmpeg would pass over the entries that it may not open, and wait for ever on a pipe.
    """
    waiting, seen = [path], {path.resolve()}
    while waiting:
        playlist = waiting.pop()
        for entry in _entries(playlist):
            if _ADDRESS.match(entry) or entry == "v=0":
                raise InputError(f"{path} is a playlist of network addresses; {_NO_STREAMS}")
            listed = playlist.parent / entry
            if os.path.exists(listed) and listed.resolve() not in seen:
                file_status(listed)
                seen.add(listed.resolve())
                waiting.append(listed)


def _entries(path: Path) -> list[str]:
    """What an HLS or concat playlist names; the lines of an SDP file; nothing for other files."""
    try:
        with path.open("rb") as file:
            head = file.read(16)
            if not _PLAYLIST.match(head):
                return []
            text = (head + file.read(_MAX_PLAYLIST_BYTES)).decode(errors="surrogateescape")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    lines = re.findall(r"^[ \t]*(?:file[ \t]+)?'?([^#\s].*?)'?\s*$", text, re.MULTILINE)
    return lines + re.findall(r'URI="(.+?)"', text)
