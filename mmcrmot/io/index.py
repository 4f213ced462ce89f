"""The index: all the sentence-free work on one scene, as JSON and NumPy files without pickle.

Each file names the key of the inputs and settings that made it, and is used only under that key.
A damaged file counts as absent, so that its stage makes it again.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import count, pairwise
from pathlib import Path

import numpy as np

from mmcrmot.errors import InputError
from mmcrmot.io.array_files import Arrays, load_arrays, save_arrays
from mmcrmot.io.digests import files_digest, value_digest
from mmcrmot.io.manifest import Manifest, make_manifest, read_manifest, write_manifest
from mmcrmot.structures import Detections, Observation, Scene, Step, View

_ABSENT = np.iinfo(np.int64).min


class DamagedIndexError(InputError):
    """A part of an index is absent or cannot be read."""


def view_digest(view: View) -> str:
    """Identifies a view's pictures and their times, wherever its files lie."""
    files = [view.source / name for name in view.images] or [view.source]
    for file in files:
        if not (file.stat().st_size and file.is_file()):  # a device or a pipe may never end
            raise InputError(f"{file} is not a video or an image: it is empty, or not a file")
    span = view.first_frame, len(view), float(view.times[0]), float(view.times[-1])
    return value_digest(files_digest(files), span, *[view.stream] * (view.stream is not None))


class Index:
    """A folder that holds one scene's observations, tracks and evidence.

    Tracks are in each view's own pixels, and observations in those of its straightened picture.
    `spare/` has copies of the small files that only `track` could make again. `next/KEY/` has the
    files of a run with other settings, until that run is complete.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.spare = folder / "spare"
        self._next = folder / "next"
        self._manifest_paths = [folder / "manifest.json", self.spare / "manifest.json"]

    def exists(self) -> bool:
        return any(path.exists() for path in self._manifest_paths)

    @contextmanager
    def reading(self, path: Path | None = None) -> Iterator[None]:
        """Turn whatever a file of the wrong shape raises into one clear error."""
        try:
            yield
        except InputError:
            raise
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise self._damaged(path or self.folder) from error

    def _damaged(self, path: Path) -> DamagedIndexError:
        return DamagedIndexError(
            f"{path} is damaged or unfinished; run the same track command again, which makes only "
            "what is missing"
        )

    def _stored_manifest(self) -> Manifest | None:
        return next(filter(None, map(read_manifest, self._manifest_paths)), None)

    def manifest(self) -> Manifest:
        if not (manifest := self._stored_manifest()):
            raise self._damaged(self._manifest_paths[0])
        return manifest

    def start(self, scene: Scene, digests: Sequence[str], keys: dict, recipe: dict) -> None:
        """Declare the videos and stage keys of a run, and the recipe that rebuilds its model."""
        with self.replacing(scene, digests, keys, recipe):
            pass

    @contextmanager
    def replacing(
        self, scene: Scene, digests: Sequence[str], keys: dict, recipe: dict
    ) -> Iterator[Index]:
        """Yield a run's index to fill. An earlier run's stays whole until the block succeeds."""
        manifest = make_manifest(scene, digests, keys, recipe)
        if not self.exists():
            write_manifest(self._manifest_paths, manifest)
        earlier = self._stored_manifest() or {"keys": {}}
        self._move_in(earlier["keys"])
        draft = _Draft(self.folder, manifest, set(earlier["keys"].values()))
        times = {str(number): view.timestamps for number, view in enumerate(scene.views)}
        draft.save("timestamps", times)
        yield draft
        write_manifest(self._manifest_paths, manifest)
        self._move_in(manifest["keys"])
        save_arrays(self.spare / "timestamps.npz", self.key("timestamps"), times)
        shutil.rmtree(self._next, ignore_errors=True)
        if keys.get("observations") != earlier["keys"].get("observations"):
            for path in self.folder.glob("observations/*.npz"):  # the earlier run may have had more
                if load_arrays(path, self.key("observations")) is None:
                    path.unlink()

    def _move_in(self, keys: dict[str, str]) -> None:
        for waiting in self._next.glob("*"):
            if waiting.name in keys.values():
                for path in list(waiting.rglob("*.npz")):
                    place = self.folder / path.relative_to(waiting)
                    place.parent.mkdir(exist_ok=True)
                    path.replace(place)

    def withdraw_unless_of(self, digests: Sequence[str], recipe: dict) -> None:
        """Stop answering if the index is another run's. That run can still reuse the files."""
        manifest = self._stored_manifest()
        own = manifest and value_digest(self.view_digests(), manifest["recipe"])
        if own != value_digest(digests, recipe):
            for path in self._manifest_paths:
                path.unlink(missing_ok=True)

    def view_digests(self) -> list[str]:
        return [view["digest"] for view in self.manifest()["views"]]

    def video_problem(self, scene: Scene) -> str | None:
        """Why the indexed scene's videos cannot be used again, if they cannot."""
        for view, digest in zip(scene.views, self.view_digests(), strict=True):
            try:
                if view_digest(view) != digest:
                    return f"{view.source} has changed since it was tracked"
            except OSError:
                return f"{view.source} has been moved or deleted"
            except InputError as error:
                return str(error)
        return None

    def scene(self) -> Scene:
        """The scene as it was indexed. Its videos need not exist any more."""
        spare = self.spare / "timestamps.npz"
        times = load_arrays(spare, self.key("timestamps")) or self.require("timestamps")
        with self.reading(self._manifest_paths[0]):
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
                    pixel_aspect=float(view.get("pixel_aspect", 1)),
                )
                for number, view in enumerate(self.manifest()["views"])
            ]
        for source in (view.source for view in views):
            if os.path.exists(source) and not (source.is_file() or source.is_dir()):
                raise InputError(f"{self.folder} names {source} as a view, but that is no video")
        return Scene(tuple(views))

    def turns(self, key: str) -> dict[int, int] | None:
        """Each view's turn, if an earlier run found them under this key."""
        manifest = self._stored_manifest()
        if not manifest or manifest["keys"].get("turns") != key:
            return None
        with self.reading(self._manifest_paths[0]):
            return {number: int(view["turn"]) % 4 for number, view in enumerate(manifest["views"])}

    def restore_from_spares(self) -> None:
        if not read_manifest(self._manifest_paths[0]):
            write_manifest(self._manifest_paths[:1], self.manifest())
        spare = self.spare / "timestamps.npz"
        if not self.load("timestamps") and (times := load_arrays(spare, self.key("timestamps"))):
            self.save("timestamps", times)

    def key(self, stage: str) -> str:
        with self.reading(self._manifest_paths[0]):
            return self.manifest()["keys"][stage]

    def save(self, stage: str, arrays: Arrays, name: str = "") -> None:
        """`name` is for a further file of the stage."""
        self._save(f"{name or stage}.npz", self.key(stage), arrays)

    def load(self, stage: str, name: str = "") -> Arrays | None:
        """A stage's arrays; None if they are absent, damaged, or were made under another key."""
        return self._load(f"{name or stage}.npz", self.key(stage))

    def require(self, stage: str) -> Arrays:
        if (arrays := self.load(stage)) is None:
            raise self._damaged(self.folder / f"{stage}.npz")
        return arrays

    def drop(self, stage: str) -> None:
        self._place(f"{stage}.npz", self.key(stage)).unlink(missing_ok=True)

    def chunk(self, number: int) -> list[Observation] | None:
        """A group of observations as it was stored, if it was."""
        arrays = self._load(_chunk_name(number), self.key("observations"))
        with self.reading(self.folder / _chunk_name(number)):
            return None if arrays is None else _unpack(arrays)

    def chunks(self) -> Iterator[list[Observation]]:
        """The observations made so far."""
        for number in count():
            if (chunk := self.chunk(number)) is None:
                return
            yield chunk

    def observations(self) -> Iterator[Observation]:
        for chunk in self.chunks():
            yield from chunk

    def save_chunk(self, number: int, observations: Sequence[Observation]) -> None:
        self._save(_chunk_name(number), self.key("observations"), _pack(observations))

    def _place(self, name: str, key: str) -> Path:
        return self.folder / name

    def _save(self, name: str, key: str, arrays: Arrays) -> None:
        save_arrays(self._place(name, key), key, arrays)

    def _load(self, name: str, key: str) -> Arrays | None:
        arrays = load_arrays(self.folder / name, key)
        return load_arrays(self._next / key / name, key) if arrays is None else arrays


class _Draft(Index):
    """The index of a run whose manifest has not been written yet."""

    def __init__(self, folder: Path, manifest: Manifest, keys_in_use: set[str]) -> None:
        super().__init__(folder)
        self._manifest = manifest
        self._keys_in_use = keys_in_use

    def manifest(self) -> Manifest:
        return self._manifest

    def _place(self, name: str, key: str) -> Path:
        return (self.folder if key in self._keys_in_use else self._next / key) / name


def _chunk_name(number: int) -> str:
    return f"observations/{number:06d}.npz"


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
