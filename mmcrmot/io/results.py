"""The folder that `track` and `query` write."""

import hashlib
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.atomic import write_text
from mmcrmot.io.digests import value_digest
from mmcrmot.io.index import Index
from mmcrmot.io.mot import write_tracks
from mmcrmot.io.sentences import folder_name, is_folder_name
from mmcrmot.structures import Answer, Scene, SceneResult, Tracks

MOSAIC = "mosaic.mp4"
_OWN_NAMES = ("tracks", "queries", "results.json", "index", "report.html")


class ResultsFolder:
    """Holds one run on one set of videos. Only files that a run wrote are replaced or removed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.index = Index(root / "index")
        self.summary_path = root / "results.json"
        self._marker = self.index.folder / "made-by-mmcrmot.txt"

    def query_folder(self, text: str) -> Path:
        return self.root / "queries" / folder_name(text)

    def summary(self) -> dict[str, Any]:
        """What `results.json` says; empty until a run has finished."""
        if not self.summary_path.exists():
            return {}
        with suppress(ValueError):
            summary = json.loads(self.summary_path.read_bytes())
            if isinstance(summary, dict) and {"run", "views", "queries"} <= summary.keys():
                return summary
        raise InputError(f"{self.summary_path} is not a result of mmcrmot; choose another folder")

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Take the folder for one run, or refuse it if that would overwrite someone's files."""
        if self.root.exists() and not self.root.is_dir():
            raise InputError(f"{self.root} is a file; the results need a folder")
        if not self.summary() and not self._marker.exists():
            for path in (self.root / name for name in _OWN_NAMES):
                if path.is_file() or any(path.glob("[!.]*")):
                    raise InputError(f"{path} was not made by mmcrmot; choose another folder")
        self.index.folder.mkdir(parents=True, exist_ok=True)
        self._marker.write_text("mmcrmot replaces the files in this folder.\n")
        lock = FileLock(self.index.folder / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"another run is writing to {self.root}; wait for it") from None
        try:
            self._remove_partial_files()
            yield
        finally:
            lock.release()

    def check_videos(self, digests: list[str]) -> None:
        earlier = [view["digest"] for view in self.summary().get("views", [])]
        if earlier and earlier != digests:
            raise InputError(
                f"{self.root} holds the results of other videos, or of other frames, another "
                "order or another frame rate; choose another folder, or delete it"
            )

    def save(self, scene: Scene, digests: list[str], result: SceneResult, recipe: dict) -> None:
        """Write the tracks, then `results.json`. Earlier sentences stay if their ids still hold."""
        run = value_digest(digests, recipe, _tracks_digest(result.tracks))
        self.index.withdraw_unless_of(digests, recipe)  # an end-to-end model makes no index
        earlier = self.summary()
        queries = {entry["text"]: entry for entry in earlier.get("queries", [])}
        if earlier.get("run") != run:
            if dropped := queries.keys() - {answer.text for answer in result.answers}:
                message = (
                    f"the tracks or settings changed, so the answers to {sorted(dropped)} were "
                    "removed; ask for them again"
                )
                warnings.warn(message, InputWarning, stacklevel=1)
            queries = {}
            self._clear()
        _write_views(self.root / "tracks", scene, result.tracks, keep=True)
        for answer in result.answers:
            folder, entry = self.query_folder(answer.text), self._entry(answer)
            if queries.get(answer.text) != entry:  # as after an upgrade, or with a scorer retrained
                (folder / MOSAIC).unlink(missing_ok=True)
            _write_views(folder, scene, answer.tracks, keep=False)
            queries[answer.text] = entry
        views = [
            {"source": str(view.source.absolute()), "tracks": f"tracks/view{n}.txt", "digest": d}
            for n, (view, d) in enumerate(zip(scene.views, digests, strict=True), 1)
        ]
        summary = {"queries": list(queries.values()), "views": views, "run": run}
        write_text(self.summary_path, json.dumps(summary, indent=2) + "\n")

    def _entry(self, answer: Answer) -> dict[str, Any]:
        def listed(scores: dict[int, float]) -> list[dict]:
            return [{"id": int(n), "score": round(float(s), 4)} for n, s in scores.items()]

        return {
            "text": answer.text,
            "folder": self.query_folder(answer.text).relative_to(self.root).as_posix(),
            "identities": listed(answer.identities),
            "near_misses": listed(answer.near_misses),
        }

    def _result_folders(self) -> list[Path]:
        queries = [path for path in self.root.glob("queries/*") if is_folder_name(path.name)]
        return [self.root / "tracks", *queries]

    def _clear(self) -> None:
        self.summary_path.unlink(missing_ok=True)
        (self.root / "report.html").unlink(missing_ok=True)
        for folder in self._result_folders():
            for pattern in ("view[0-9].txt", "view[0-9][0-9].txt", MOSAIC):
                for path in folder.glob(pattern):
                    path.unlink()
            with suppress(OSError):  # it stays if the user has put something in it
                folder.rmdir()

    def _remove_partial_files(self) -> None:
        """Those of a run that was killed."""
        index = self.index.folder
        leftovers = [self.root.glob(f".{name}.*.partial") for name in _OWN_NAMES]
        for folder in (index, index / "observations", *self._result_folders()):
            leftovers.append(folder.glob(".*.partial"))
        for path in [path for found in leftovers for path in found]:
            path.unlink()


def _tracks_digest(tracks: Tracks) -> str:
    digest = hashlib.sha256()
    for column in tracks.columns().values():
        digest.update(column.tobytes())
    return digest.hexdigest()


def _write_views(folder: Path, scene: Scene, tracks: Tracks, keep: bool) -> None:
    for view in range(len(scene.views)):
        path = folder / f"view{view + 1}.txt"
        if not (keep and path.exists()):
            write_tracks(path, tracks.in_view(view))
