"""Answering sentences from a results folder, and saving the answers there."""

import warnings
from contextlib import ExitStack
from dataclasses import replace
from difflib import get_close_matches

import torch

from mmcrmot.engine.answering import answer, answer_again
from mmcrmot.engine.publishing import publish
from mmcrmot.engine.recipes import model_of_recipe
from mmcrmot.errors import InputError, InputWarning
from mmcrmot.io.index import DamagedIndexError
from mmcrmot.io.labels import sentence_key
from mmcrmot.io.owned_folder import is_read_only
from mmcrmot.io.results import ResultsFolder
from mmcrmot.structures import Cutoff, SceneResult


def query_folder(
    folder: ResultsFolder,
    texts: list[str],
    cutoff: Cutoff,
    remove: list[str],
    video: bool,
    device: torch.device,
    trust: bool,
) -> SceneResult:
    """See `CRMOTInferencer.query`."""
    index = folder.index
    if not index.exists():
        raise InputError(f"{folder.root} has no index; run track with a two-stage config first")
    with ExitStack() as stack:
        writable = True
        try:
            stack.enter_context(folder.claim())
            index.restore_from_spares()
        except OSError as error:
            if remove or not is_read_only(error):
                raise
            writable = False
        scene, digests = index.scene(), index.view_digests()
        folder.check_videos(digests)
        earlier = folder.sentences()
        removed = [text for wanted in remove for text in _find(wanted, list(earlier), folder)]
        earlier = {text: cut for text, cut in earlier.items() if text not in removed}
        if not texts and cutoff != Cutoff():
            texts = list(earlier)
        with index.reading():
            recipe = index.manifest()["recipe"]
            model = model_of_recipe(recipe, trust).to(device)
        try:
            result = answer(model, index, texts, cutoff)
        except DamagedIndexError:
            if not writable:
                raise
            model.complete_index(index, scene)
            result = answer(model, index, texts, cutoff)
        if not writable:
            _warn(f"{folder.root} is read-only, so the answers are not saved")
            return result

        answers, cutoffs = result.answers, dict.fromkeys(texts, cutoff)
        if not folder.holds(digests, recipe, result.tracks):
            stale = {text: cut for text, cut in earlier.items() if text not in texts}
            again, stale = answer_again(model, index, stale)
            answers, cutoffs = answers + again, cutoffs | stale
        video = video and bool(texts)
        if video and (problem := index.video_problem(scene)):
            _warn(f"there is no mosaic, because {problem}")
            video = False
        whole = replace(result, answers=answers)
        publish(folder, scene, digests, whole, recipe, texts, video, cutoffs, removed)
    return result


def _find(wanted: str, texts: list[str], folder: ResultsFolder) -> list[str]:
    """The sentence as it was typed or, failing that, whatever its case and full stop."""
    if wanted in texts:
        return [wanted]
    if found := [text for text in texts if sentence_key(text) == sentence_key(wanted)]:
        return found
    nearest = "".join(f'; the nearest is "{t}"' for t in get_close_matches(wanted, texts, 1, 0))
    raise InputError(f'{folder.root} has no answer to "{wanted}"{nearest}')


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=4)
