"""The folder in which one scene is annotated."""

import json
import warnings
from functools import cached_property
from pathlib import Path

from mmcrmot.annotation.attribute_sheet import read_attributes
from mmcrmot.annotation.descriptions import Matcher, read_descriptions
from mmcrmot.annotation.meaning import MeaningCheck
from mmcrmot.annotation.paraphrases import read_paraphrases
from mmcrmot.annotation.scheme import Facts, Scheme
from mmcrmot.errors import InputError, InputWarning
from mmcrmot.index.format_1 import load_tracked_scene, save_tracked_scene
from mmcrmot.io.atomic import atomic_path
from mmcrmot.io.formats.sheets import FORMAT_VERSION, Row, check_version
from mmcrmot.io.labels import read_json
from mmcrmot.io.receipts import Receipts
from mmcrmot.language.sentences import sentence_key
from mmcrmot.structures import Scene, Tracks

_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")


class Workspace:
    """It has its own copy of the tracks, so that tracking again cannot change what an id means."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.vocabulary = root / "vocabulary.json"
        self.page = root / "people.html"
        self.attributes = root / "attributes.csv"
        self.descriptions = root / "descriptions.csv"
        self.paraphrases = root / "paraphrases.csv"
        self.data = root / "mmcrmot-data"
        self.replies = self.data / "replies"
        self._receipts = Receipts(self.data / "written")

    def check_unedited(self, *paths: Path) -> None:
        for path in paths:
            if path.exists() and path not in self._receipts:
                raise InputError(
                    f"{path} has been edited, and this step would replace it; rename or delete it"
                )

    def write(self, path: Path, text: str) -> None:
        """Replaces a file only if it is exactly as an earlier step left it."""
        self.check_unedited(path)
        with atomic_path(path) as partial:
            partial.write_bytes(text.encode())
            self._receipts.add(partial)

    def start(self, scene: Scene, digests: list[str], tracks: Tracks) -> None:
        save_tracked_scene(self.data, scene, digests, tracks)

    def write_vocabulary(self, settings: dict) -> None:
        content = {"format_version": FORMAT_VERSION} | settings
        self.write(self.vocabulary, json.dumps(content, indent=1) + "\n")

    @cached_property
    def scheme(self) -> Scheme:
        settings = read_json(self._made(self.vocabulary, "attributes"))
        if not isinstance(settings, dict) or type(settings.get("format_version")) is not int:
            raise InputError(f"{self.vocabulary} needs a whole number as its format_version")
        check_version(self.vocabulary, settings.pop("format_version"))
        return Scheme.from_settings(settings, self.vocabulary)

    @cached_property
    def matcher(self) -> Matcher:
        path = self._made(self.attributes, "attributes")
        return Matcher(read_attributes(path, self.scheme, self.tracked_scene()[2]))

    def tracked_scene(self) -> tuple[Scene, list[str], Tracks]:
        """The scene, its views' digests, and its tracks before any correction."""
        if not (found := load_tracked_scene(self.data)):
            raise InputError(
                f"{self.data} holds the tracks, and is missing or damaged; set your edited "
                "sheets aside, and run mmcrmot annotate attributes again"
            )
        return found

    def described(self) -> list[tuple[Row, Facts]]:
        return read_descriptions(self._made(self.descriptions, "descriptions"), self.scheme)

    def sentences(self) -> list[tuple[str, str, Facts]]:
        """Descriptions and kept paraphrases, each with its original sentence and its facts."""
        check, found = MeaningCheck(self.scheme), {}
        for row, facts in self.described():
            if difference := check.difference(self.scheme.sentence(facts), row["sentence"]):
                _warn(row, f"the label follows the attributes, but the sentence {difference}")
            found[sentence_key(row["sentence"])] = row["sentence"], row["sentence"], facts
        originals = dict(found)
        orphans = []
        for row in read_paraphrases(self.paraphrases) if self.paraphrases.exists() else ():
            if source := originals.get(sentence_key(row["original"])):
                entry = row["sentence"], *source[1:]
                if found.setdefault(sentence_key(row["sentence"]), entry)[2] != source[2]:
                    raise row.error("this sentence also stands for another description")
            else:
                orphans.append(row)
        if orphans:
            _warn(orphans[0], f"the original is not a description; {len(orphans)} rows left out")
        return list(found.values())

    def _made(self, path: Path, step: str) -> Path:
        if not path.exists():
            raise InputError(f"{path} does not exist; run mmcrmot annotate {step} first")
        for other in map(path.with_suffix, _SPREADSHEETS):
            if other.exists() and other.stat().st_mtime > path.stat().st_mtime:
                message = f"{other} is newer than {path.name}, but is not read; save it as CSV"
                warnings.warn(message, InputWarning, stacklevel=2)
        return path


def _warn(row: Row, message: str) -> None:
    warnings.warn(str(row.error(message)), InputWarning, stacklevel=3)
