"""Turning a model's result into the files of a results folder."""

import warnings
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from mmcrmot.errors import InputWarning
from mmcrmot.index.manifest import video_problem, view_digest
from mmcrmot.index.owned_folder import MOSAIC
from mmcrmot.index.results_folder import ResultsFolder
from mmcrmot.index.stored_tracks import all_classes
from mmcrmot.pipeline.reporting import write_report
from mmcrmot.structures import Cutoff, Scene, SceneResult
from mmcrmot.structures.data_sample import SceneSample
from mmcrmot.structures.view_links import view_notes
from mmcrmot.visualization import MosaicJob, write_mosaics

if TYPE_CHECKING:
    from mmcrmot.models.trackers.base import ReferringTracker

EVERYONE = ""  # in place of a sentence, which is never empty


def track_into(
    folder: ResultsFolder, model: ReferringTracker, sample: SceneSample, video: bool
) -> SceneResult:
    """All that `mmcrmot track` does with a model. The rows of the result may still be on disk."""
    with folder.claim():
        prepare_sample(folder, sample)
        model.test_step({"inputs": [None], "data_samples": [sample]})
        return publish_tracked(folder, model, sample, video)


def prepare_sample(folder: ResultsFolder, sample: SceneSample) -> None:
    folder.check_videos([view_digest(view) for view in sample.scene.views])
    sample.index_dir = folder.index.folder


def publish_tracked(
    folder: ResultsFolder, model: ReferringTracker, sample: SceneSample, video: bool
) -> SceneResult:
    """Save a sample's result, and answer the folder's earlier sentences with this model too."""
    earlier = {text: cut for text, cut in folder.sentences().items() if text not in sample.texts}
    result, cutoffs = model.answer_earlier(sample, earlier) if earlier else (sample.result, {})
    digests = list(map(view_digest, sample.scene.views))
    drawn = (sample.texts or [EVERYONE]) if video else None
    publish(folder, sample.scene, digests, result, sample.recipe, drawn, cutoffs)
    return replace(result, answers=result.answers[: len(sample.texts)])


def publish(
    folder: ResultsFolder,
    scene: Scene,
    digests: list[str],
    result: SceneResult,
    recipe: dict,
    drawn: Collection[str] | None,
    cutoffs: Mapping[str, Cutoff],
    removed: Collection[str] = (),
) -> None:
    """A mosaic is drawn for each sentence that is in `drawn` or had one; with None, for none."""
    shown = [(EVERYONE, folder.root / "tracks", result.tracks)]
    shown += [(a.text, folder.query_folder(a.text), a.tracks) for a in result.answers]
    jobs = [
        MosaicJob(place / MOSAIC, text or "Everyone", tracks)
        for text, place, tracks in shown
        if drawn is not None and (text in drawn or (place / MOSAIC).exists())
    ]
    folder.save(scene, digests, result, recipe, cutoffs, removed)
    # The folder has dropped any mosaic that shows other tracks.
    if jobs := [job for job in jobs if job.path not in folder.receipts]:
        if problem := video_problem(scene, digests):
            warnings.warn(f"there is no mosaic, because {problem}", InputWarning, stacklevel=2)
        else:
            _draw(folder, scene, jobs)
    write_report(folder, scene, result)
    warn_of_views(result, scene)


def warn_of_views(result: SceneResult, scene: Scene) -> None:
    for note in view_notes(replace(result, tracks=all_classes(scene, result)), len(scene.views)):
        warnings.warn(note, InputWarning, stacklevel=2)


def _draw(folder: ResultsFolder, scene: Scene, jobs: list[MosaicJob]) -> None:
    with ExitStack() as stack:
        drafts = [replace(job, path=stack.enter_context(folder.draft_of(job.path))) for job in jobs]
        write_mosaics(scene, drafts)
        for job, draft in zip(jobs, drafts, strict=True):
            folder.install(draft.path, job.path)
