"""The folder that `track` and `query` write."""

import json
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from mmcrmot.errors import InputError, InputWarning
from mmcrmot.index.migration import migrate
from mmcrmot.index.owned_folder import (
    MOSAIC,
    REPORT,
    SUMMARY,
    OwnedFolder,
    refuse_links,
    result_files,
)
from mmcrmot.index.stored_tracks import all_classes
from mmcrmot.index.summary import Summary, make_summary, read_summary, summary_entry
from mmcrmot.io.digests import value_digest
from mmcrmot.io.formats.mot import write_tracks
from mmcrmot.io.sentences import folder_name
from mmcrmot.structures import Cutoff, Scene, SceneResult, Tracks


class ResultsFolder(OwnedFolder):
    """Holds one run on one set of videos, and every sentence that was asked of them."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.summary_path = root / SUMMARY
        self._spare_summary = self.index.spare / SUMMARY

    @contextmanager
    def claim(self) -> Iterator[None]:
        with super().claim():
            migrate(self.index)
            if self.summary() and not self.receipts.folder.exists():
                self._add_first_receipts()
            yield

    def query_folder(self, text: str) -> Path:
        return self.root / "queries" / folder_name(text)

    def class_folder(self, name: str) -> Path:
        folder = self.root / "tracks" / (re.sub(r"[^\w ]", "-", name)[:60] or "-")
        refuse_links([folder, *result_files(folder)])
        return folder

    def summary(self) -> Summary:
        """What `results.json` says or, if it was damaged or edited, said. Empty before a run."""
        paths = [self.summary_path, self._spare_summary]
        paths.sort(key=lambda path: path not in self.receipts)
        return next(filter(None, map(read_summary, paths)), {})

    def sentences(self) -> dict[str, Cutoff]:
        """The sentences that have been answered, with the cutoff that each was given."""
        entries = self.summary().get("queries", [])
        return {e["text"]: Cutoff(e.get("threshold"), e.get("top")) for e in entries}

    def holds(self, digests: list[str], recipe: dict, tracks: Tracks) -> bool:
        """Whether the saved answers are of these very tracks and settings."""
        return self.summary().get("run") == value_digest(digests, recipe, tracks.digest())

    def check_videos(self, digests: list[str]) -> None:
        """Cameras may be added anywhere among the earlier ones."""
        given = iter(digests)
        if not all(view["digest"] in given for view in self.summary().get("views", [])):
            raise InputError(
                f"{self.root} holds the results of other videos, or of other frames, another "
                "order or another frame rate; choose another folder, or delete it"
            )

    def save(
        self,
        scene: Scene,
        digests: list[str],
        result: SceneResult,
        recipe: dict,
        cutoffs: Mapping[str, Cutoff] = {},
        removed: Collection[str] = (),
    ) -> None:
        """Write the tracks, then `results.json`.

        Earlier answers stay if the folder `holds` these tracks. If not, `result` must have them.
        """
        tracks, whole = result.tracks.digest(), replace(result, tracks=all_classes(scene, result))
        run = value_digest(digests, recipe, whole.tracks.digest())
        self.index.withdraw_unless_of(digests, recipe)  # an end-to-end model makes no index
        earlier = self.summary()
        same_run = earlier.get("run") == run
        before = listed if isinstance(listed := earlier.get("classes"), dict) else {}
        if earlier and not same_run:
            # No summary may list files that are about to change, yet no sentence may be forgotten.
            unfinished = {"run": "", "tracks_digest": "", "classes": dict.fromkeys(before)}
            self._write_summary([self._spare_summary], earlier | unfinished)
            self.remove(self.summary_path)
            self.remove(self.root / REPORT)
        same_tracks = same_run or earlier.get("tracks_digest") == tracks
        for view in range(len(scene.views)):
            self._write_view(self.root / "tracks", view, result.tracks, keep_edits=same_tracks)
        classes = self._write_classes(len(scene.views), result.classes, before)
        kept = earlier.get("queries", []) if same_run else []
        queries = {entry["text"]: entry for entry in kept if entry["text"] not in removed}
        for answer in result.answers:
            folder = self.query_folder(answer.text)
            for view in range(len(scene.views)):
                self._write_view(folder, view, answer.tracks, keep_edits=False)
            place = folder.relative_to(self.root).as_posix()
            queries[answer.text] = summary_entry(answer, place, cutoffs.get(answer.text, Cutoff()))
        outdated = self.query_folders() if earlier and not same_run else []
        summary = make_summary(scene, digests, whole, list(queries.values()))
        summary |= {"run": run, "tracks_digest": tracks} | ({"classes": classes} if classes else {})
        self._write_summary([self._spare_summary, self.summary_path], summary)
        for folder in {*outdated, *map(self.query_folder, removed)}.difference(
            map(self.query_folder, queries)
        ):
            self._remove_results(folder)

    def _write_classes(
        self, views: int, classes: Mapping[str, Tracks], earlier: Mapping[str, object]
    ) -> dict[str, dict]:
        """Returns their entry in `results.json`. `earlier` is the one that it had."""
        entries = {}
        for name in earlier.keys() - classes.keys():
            self._remove_results(self.class_folder(name))
        for name, tracks in classes.items():
            folder = self.class_folder(name)
            entries[name] = {
                "folder": folder.relative_to(self.root).as_posix(),
                "tracks_digest": tracks.digest(),
            }
            for view in range(views):
                self._write_view(folder, view, tracks, earlier.get(name) == entries[name])
        return entries

    def _write_summary(self, paths: list[Path], summary: Summary) -> None:
        for path in paths:
            self.write(path, json.dumps(summary, indent=2) + "\n")

    def _write_view(self, folder: Path, view: int, tracks: Tracks, keep_edits: bool) -> None:
        path = folder / f"view{view + 1}.txt"
        if keep_edits and path in self.receipts:
            return
        with self.draft_of(path) as draft:
            write_tracks(draft, tracks, view)
            if self.is_current(path, draft):
                return
            if keep_edits and path.exists() and path.stat().st_size:  # `annotate` reads corrections
                message = f"{path} has been edited; it stays, but answers do not follow the edits"
                warnings.warn(message, InputWarning, stacklevel=1)
                return
            if not keep_edits:
                self.remove(folder / MOSAIC)
            self.install(draft, path)

    def _remove_results(self, folder: Path) -> None:
        for path in result_files(folder):
            self.remove(path)
        with suppress(OSError):  # it stays if the user has put something in it
            folder.rmdir()

    def _add_first_receipts(self) -> None:
        """Version 0.1 left none. Its track files count as unedited if the index gives the same."""
        folders = {self.root / "tracks": None} | {
            self.query_folder(entry["text"]): [item["id"] for item in entry["identities"]]
            for entry in self.summary()["queries"]
        }
        for path in (self.summary_path, self.root / REPORT, *(f / MOSAIC for f in folders)):
            if path.is_file():
                self.receipts.add(path)
        with suppress(InputError), self.index.reading():
            everyone = self.index.tracks()
            for folder, ids in folders.items():
                tracks = everyone if ids is None else everyone.of_ids(ids)
                for view in range(len(self.index.view_digests())):
                    with self.draft_of(self.index.folder / "tracks.txt") as draft:
                        write_tracks(draft, tracks, view)
                        self.is_current(folder / f"view{view + 1}.txt", draft)
