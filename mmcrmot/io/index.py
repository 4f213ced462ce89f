"""The index: all the sentence-free work on one scene, as JSON and NumPy files without pickle.

Each file names the key of the inputs and settings that made it, and is used only under that key.
"""

import json
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.io.atomic import atomic_path, write_text
from mmcrmot.io.digests import files_digest, value_digest
from mmcrmot.structures import Detections, Observation, Scene, Step, View

FORMAT_VERSION = 1
Arrays = dict[str, np.ndarray]
_ABSENT = np.iinfo(np.int64).min


def view_digest(view: View) -> str:
    """Identifies a view's pictures and their times, wherever its files lie."""
    files = [view.source / name for name in view.images] or [view.source]
    span = view.first_frame, len(view), float(view.times[0]), float(view.times[-1])
    return value_digest(files_digest(files), span)


class Index:
    """A folder that holds one scene's observations, tracks and evidence."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._manifest_path = folder / "manifest.json"

    def exists(self) -> bool:
        return self._manifest_path.exists()

    @contextmanager
    def reading(self, path: Path | None = None) -> Iterator[None]:
        """Turn whatever a damaged file raises into one clear error."""
        try:
            yield
        except InputError:
            raise
        except (
            ArithmeticError,
            AttributeError,
            EOFError,
            LookupError,
            OSError,
            RuntimeError,
            TypeError,
            ValueError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise InputError(
                f"{path or self.folder} is damaged; delete {self.folder} and run track again"
            ) from error

    def manifest(self) -> dict[str, Any]:
        with self.reading(self._manifest_path):
            manifest = json.loads(self._manifest_path.read_bytes())
            if manifest["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{self.folder} has format version {manifest['format_version']}, but this "
                    f"mmcrmot reads up to {FORMAT_VERSION}; upgrade mmcrmot"
                )
        return manifest

    def start(self, scene: Scene, digests: Sequence[str], keys: dict, recipe: dict) -> None:
        """Declare the videos and stage keys of a run, and the recipe that rebuilds its model."""
        if self.exists():
            self.manifest()  # never write into a newer format
        scene_key = value_digest(digests)
        times = {str(number): view.timestamps for number, view in enumerate(scene.views)}
        self._save(self.folder / "timestamps.npz", scene_key, times)
        views = [
            {
                "source": str(view.source.absolute()),
                "digest": digest,
                "width": view.width,
                "height": view.height,
                "frame_rate": str(view.frame_rate),
                "first_frame": view.first_frame,
                "offset": view.offset,
                "images": view.images,
                "stream": view.stream,
                "turn": view.turn,
            }
            for view, digest in zip(scene.views, digests, strict=True)
        ]
        manifest = {
            "format_version": FORMAT_VERSION,
            "recipe": recipe,
            "keys": keys | {"timestamps": scene_key},
            "views": views,
        }
        write_text(self._manifest_path, json.dumps(manifest, indent=1, default=str) + "\n")

    def withdraw_unless_of(self, digests: Sequence[str], recipe: dict) -> None:
        """Stop answering if the index is another run's. That run can still reuse the files."""
        if not self.exists():
            return
        with self.reading(self._manifest_path):
            own = value_digest(self.view_digests(), self.manifest()["recipe"])
        if own != value_digest(digests, recipe):
            self._manifest_path.unlink()

    def view_digests(self) -> list[str]:
        with self.reading(self._manifest_path):
            return [view["digest"] for view in self.manifest()["views"]]

    def video_problem(self, scene: Scene) -> str | None:
        """Why the indexed scene's videos cannot be used again, if they cannot."""
        for view, digest in zip(scene.views, self.view_digests(), strict=True):
            try:
                if view_digest(view) != digest:
                    return f"{view.source} has changed since it was tracked"
            except OSError:
                return f"{view.source} has been moved or deleted"
        return None

    def scene(self) -> Scene:
        """The scene as it was indexed. Its videos need not exist any more."""
        times = self.require("timestamps")
        with self.reading(self._manifest_path):
            views = [
                View(
                    Path(view["source"]),
                    int(view["width"]),
                    int(view["height"]),
                    Fraction(view["frame_rate"]),
                    times[str(number)],
                    tuple(view["images"]),
                    int(view["first_frame"]),
                    float(view["offset"]),
                    stream=None if view.get("stream") is None else int(view["stream"]),
                    turn=int(view.get("turn", 0)),
                )
                for number, view in enumerate(self.manifest()["views"])
            ]
        return Scene(tuple(views))

    def key(self, stage: str) -> str:
        with self.reading(self._manifest_path):
            return self.manifest()["keys"][stage]

    def save(self, stage: str, arrays: Arrays) -> None:
        self._save(self.folder / f"{stage}.npz", self.key(stage), arrays)

    def load(self, stage: str) -> Arrays | None:
        """A stage's arrays; None if they are absent, or were made under another key."""
        return self._load(self.folder / f"{stage}.npz", self.key(stage))

    def require(self, stage: str) -> Arrays:
        arrays = self.load(stage)
        if arrays is None:
            raise InputError(f"{self.folder} is unfinished; run the same track command again")
        return arrays

    def chunks(self) -> Iterator[list[Observation]]:
        """The observations made so far, in the groups in which they were stored."""
        key = self.key("observations")
        for number in count():
            arrays = self._load(self._chunk_path(number), key)
            if arrays is None:
                return
            yield _unpack(arrays)

    def observations(self) -> Iterator[Observation]:
        for chunk in self.chunks():
            yield from chunk

    def save_chunk(self, number: int, observations: Sequence[Observation]) -> None:
        self._save(self._chunk_path(number), self.key("observations"), _pack(observations))

    def drop_chunks_from(self, number: int) -> None:
        for path in (self.folder / "observations").glob("[0-9]" * 6 + ".npz"):
            if int(path.stem) >= number:
                path.unlink()

    def _chunk_path(self, number: int) -> Path:
        return self.folder / "observations" / f"{number:06d}.npz"

    def _save(self, path: Path, key: str, arrays: Arrays) -> None:
        with atomic_path(path) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, _key=key, **arrays)

    def _load(self, path: Path, key: str) -> Arrays | None:
        if not path.exists():
            return None
        with self.reading(path), path.open("rb") as file, np.load(file) as stored:
            if stored["_key"].item() != key:
                return None
            return {name: stored[name] for name in stored.files if name != "_key"}


def _pack(observations: Sequence[Observation]) -> Arrays:
    steps = [observation.step for observation in observations]
    views = range(1 + max(max(step.frames, default=0) for step in steps))
    return Detections.concat(item.detections for item in observations).columns() | {
        "step_ticks": np.array([step.tick for step in steps]),
        "step_times": np.array([step.time for step in steps]),
        "step_frames": np.array([[step.frames.get(v, _ABSENT) for v in views] for step in steps]),
        "step_cameras": np.array(
            [[item.camera.get(v, np.full(3, np.nan)) for v in views] for item in observations]
        ),
        "step_bounds": np.cumsum([0, *(len(item.detections) for item in observations)]),
    }


def _unpack(arrays: Arrays) -> list[Observation]:
    detections = Detections.from_columns(arrays)
    columns = (arrays[f"step_{name}"].tolist() for name in ("ticks", "times", "frames"))
    return [
        Observation(
            Step(tick, time, {view: n for view, n in enumerate(frames) if n != _ABSENT}),
            detections[start:end],
            {view: motion for view, motion in enumerate(cameras) if not np.isnan(motion[0])},
        )
        for tick, time, frames, cameras, (start, end) in zip(
            *columns, arrays["step_cameras"], pairwise(arrays["step_bounds"]), strict=True
        )
    ]
