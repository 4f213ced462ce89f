"""Changing a results folder: asking, removing and editing, with all its files following."""

import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from mmcrmot.apis.searcher import Searcher, check_has_index
from mmcrmot.engine.recipes import listed_classes
from mmcrmot.errors import InputError, InputWarning
from mmcrmot.index.classes import class_indexes
from mmcrmot.index.editing import new_edit
from mmcrmot.index.owned_folder import is_read_only
from mmcrmot.index.results_folder import ResultsFolder
from mmcrmot.index.store import DamagedIndexError
from mmcrmot.index.stored_tracks import all_classes
from mmcrmot.io.sentences import check_sentences
from mmcrmot.language.sentences import sentence_key
from mmcrmot.models.runtime.memory import reporting_full_memory
from mmcrmot.pipeline.answering import answer_again
from mmcrmot.pipeline.classes import ClassReader
from mmcrmot.pipeline.publishing import publish, warn_of_views
from mmcrmot.structures import Cutoff, SceneResult


@contextmanager
def open_folder(root: str | Path, device: str | None, trust: bool) -> Iterator[OpenFolder]:
    """Lock the folder, if it can be written, and migrate or mend what it needs."""
    folder = ResultsFolder(Path(root).expanduser())
    check_has_index(folder)
    with reporting_full_memory(), ExitStack() as stack:
        refusal = None
        try:
            stack.enter_context(folder.claim())
            for index in (folder.index, *class_indexes(folder.index).values()):
                index.restore_from_spares()
        except OSError as error:
            if not is_read_only(error):
                raise
            refusal = error
        yield OpenFolder(Searcher(folder.root, device, trust), refusal)


class OpenFolder:
    """`refusal` is why the folder cannot be written, if it cannot."""

    def __init__(self, searcher: Searcher, refusal: OSError | None) -> None:
        self._searcher, self._refusal = searcher, refusal
        self._folder, self._index, self._scene = searcher.folder, searcher.index, searcher.scene

    def query(
        self,
        texts: Sequence[str] | str | None,
        cutoff: Cutoff,
        remove: Sequence[str] | str,
        video: bool,
    ) -> SceneResult:
        """See `CRMOTInferencer.query`."""
        texts, earlier = check_sentences(texts), list(self._folder.sentences())
        removed = [text for typed in check_sentences(remove) for text in self._find(typed, earlier)]
        if not texts and cutoff != Cutoff():
            texts = [text for text in earlier if text not in removed]
        if self._refusal:
            if removed:
                raise self._refusal
            result = self._searcher.answer(texts, cutoff)
            message = f"{self._folder.root} is read-only, so the answers are not saved"
            warnings.warn(message, InputWarning, stacklevel=2)
            warn_of_views(result, self._scene)
            return result
        self._mending(lambda: self._index_classes(texts))
        result = self._mending(lambda: self._publish(texts, cutoff, removed, video))
        return replace(result, answers=result.answers[: len(texts)])

    def edit(
        self, action: str, ids: Sequence[int], time: float | None, video: bool
    ) -> tuple[str, SceneResult]:
        """Log an edit, and answer every sentence again. Also returns what was done, in words."""
        if self._refusal:
            raise self._refusal
        edit, done = self._mending(lambda: new_edit(self._index, action, ids, time))
        needs_videos = self._folder.sentences() and not self._searcher.model().picker.keeps_evidence
        if needs_videos and (problem := self._index.video_problem(self._scene)):
            raise InputError(f"this config answers again from the videos, but {problem}")
        self._index.log.append(edit)
        return done, self._mending(lambda: self._publish([], Cutoff(), (), video))

    def _mending[Result](self, work: Callable[[], Result]) -> Result:
        try:
            return work()
        except DamagedIndexError:
            for model, index in self._searcher.model().with_indexes(self._index):
                model.complete_index(index, self._scene)
            return work()

    def _index_classes(self, texts: list[str]) -> None:
        """Detect and track the classes that these sentences need and the folder lacks."""
        needed = ClassReader(self._searcher.model(), listed_classes(self._index)).needed(texts)
        indexed = class_indexes(self._index)
        if not (missing := [name for name in needed if name not in indexed]):
            return
        if problem := self._index.video_problem(self._scene):
            raise InputError(f'the class "{missing[0]}" is not tracked yet, and {problem}')
        self._searcher.model().scorer.check_texts(texts)
        model = self._searcher.detecting_model()
        model.index_classes(self._index, self._scene, missing)

    def _publish(
        self, texts: list[str], cutoff: Cutoff, removed: Collection[str], video: bool
    ) -> SceneResult:
        """Answer and save, together with the earlier sentences if their tracks have changed."""
        folder, index = self._folder, self._index
        self._describe_the_rest()
        result, cutoffs = self._searcher.answer(texts, cutoff), dict.fromkeys(texts, cutoff)
        digests, recipe = index.view_digests(), index.manifest()["recipe"]
        if not folder.holds(digests, recipe, all_classes(self._scene, result)):
            stale = {t: c for t, c in folder.sentences().items() if t not in (*texts, *removed)}
            again, stale = answer_again(self._searcher.model(), index, stale)
            result, cutoffs = replace(result, answers=result.answers + again), cutoffs | stale
        drawn = texts if video else None
        publish(folder, self._scene, digests, result, recipe, drawn, cutoffs, removed)
        return result

    def _describe_the_rest(self) -> None:
        try:
            for model, index in self._searcher.model().with_indexes(self._index):
                model.describe_the_rest(index, self._scene)
        except InputError as error:
            if isinstance(error, DamagedIndexError) or not self._index.linked_crops()[1]:
                raise
            message = f"{error}; until then, the ids that have no crop are in no answer"
            warnings.warn(message, InputWarning, stacklevel=2)

    def _find(self, wanted: str, texts: list[str]) -> list[str]:
        """The sentence as it was typed or, failing that, whatever its case and full stop."""
        if wanted in texts:
            return [wanted]
        if found := [text for text in texts if sentence_key(text) == sentence_key(wanted)]:
            return found
        nearest = "".join(f'; the nearest is "{t}"' for t in get_close_matches(wanted, texts, 1, 0))
        raise InputError(f'{self._folder.root} has no answer to "{wanted}"{nearest}')
