"""One object that opens a results folder and answers queries."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mmcrmot.engine.devices import choose_device
from mmcrmot.engine.recipes import model_of_recipe
from mmcrmot.errors import InputError
from mmcrmot.index.migration import readable
from mmcrmot.index.results_folder import ResultsFolder
from mmcrmot.io.sentences import check_sentences
from mmcrmot.models.runtime.memory import reporting_full_memory
from mmcrmot.models.trackers.two_stage import TwoStageTracker
from mmcrmot.structures import Answer, Cutoff, Scene, SceneResult, Tracks


class Searcher:
    """Searches a results folder without writing to it. Its models stay loaded between searches.

    Each search sees the folder as it then is, so edits and added cameras count at once.

    Args:
        folder: the output of `mmcrmot track`.
        device: "cpu", "cuda" or "cuda:N"; by default CUDA if there is one.
        trust: whether modules and models that the folder names may be imported and downloaded.
    """

    def __init__(self, folder: str | Path, device: str | None = None, trust: bool = False) -> None:
        self.folder = ResultsFolder(Path(folder).expanduser())
        self._device, self._trust = choose_device(device), trust
        check_has_index(self.folder)
        self.index = readable(self.folder.index)
        self.folder.check_videos(self.index.view_digests())
        self._model: tuple[dict, TwoStageTracker] | None = None
        self.model()

    @reporting_full_memory()
    def model(self) -> TwoStageTracker:
        """The stages that answer, as the index's recipe names them."""
        with self.index.reading():
            recipe = self.index.manifest()["recipe"]
            if self._model is None or self._model[0] != recipe:
                target = self.index.manifest()["keys"].get("target")
                model = model_of_recipe(recipe, self._trust, target=target)
                self._model = recipe, model.to(self._device)
        return self._model[1]

    def detecting_model(self) -> TwoStageTracker:
        """With the detector and the embedder too."""
        with self.index.reading():
            recipe = self.index.manifest()["recipe"]
            return model_of_recipe(recipe, self._trust, detects=True).to(self._device)

    @property
    def scene(self) -> Scene:
        return self.index.scene()

    @property
    def tracks(self) -> Tracks:
        """Everyone."""
        return self.index.tracks().loaded()

    def search(self, text: str, threshold: float | None = None, top: int | None = None) -> Answer:
        """
        Args:
            threshold: the least score that is returned, in place of the config's.
            top: at most this many people are returned.
        """
        (answer,) = self.answer([text], Cutoff(threshold, top)).answers
        return replace(answer, tracks=answer.tracks.loaded())

    @reporting_full_memory()
    def answer(self, texts: Sequence[str], cutoff: Cutoff) -> SceneResult:
        """Several sentences at once. Their rows stay in the folder until they are read."""
        return self.model().answer(self.index, check_sentences(texts), cutoff)


def check_has_index(folder: ResultsFolder) -> None:
    if not folder.index.exists():
        raise InputError(
            f"{folder.root} has no index; run track with a two-stage config, and let it finish"
        )
