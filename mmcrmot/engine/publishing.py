"""Turning a model's result into the files of a results folder."""

from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import replace

from mmcrmot.engine.answering import answer_again
from mmcrmot.engine.reporting import write_report
from mmcrmot.io.index import view_digest
from mmcrmot.io.owned_folder import MOSAIC
from mmcrmot.io.results import ResultsFolder
from mmcrmot.models.trackers.base import ReferringTracker
from mmcrmot.models.trackers.two_stage import TwoStageTracker
from mmcrmot.structures import Cutoff, Scene, SceneResult
from mmcrmot.structures.data_sample import SceneSample
from mmcrmot.visualization import MosaicJob, write_mosaics


def publish_tracked(
    folder: ResultsFolder, model: ReferringTracker, sample: SceneSample, video: bool
) -> SceneResult:
    """Save a sample's result, and answer the folder's earlier sentences with this model too."""
    result, digests = sample.result, list(map(view_digest, sample.scene.views))
    earlier = {text: cut for text, cut in folder.sentences().items() if text not in sample.texts}
    if isinstance(model, TwoStageTracker):
        again, earlier = answer_again(model, folder.index, earlier)
        result = replace(result, answers=result.answers + again)
    elif earlier:  # an end-to-end model's ids depend on all of its sentences
        whole = SceneSample(scene=sample.scene, texts=[*sample.texts, *earlier])
        result, earlier = model.predict([whole])[0].result, {}
    publish(folder, sample.scene, digests, result, sample.recipe, sample.texts, video, earlier)
    return replace(result, answers=result.answers[: len(sample.texts)])


def publish(
    folder: ResultsFolder,
    scene: Scene,
    digests: list[str],
    result: SceneResult,
    recipe: dict,
    asked: Collection[str],
    video: bool,
    cutoffs: Mapping[str, Cutoff],
    removed: Collection[str] = (),
) -> None:
    """With `video`, a mosaic is drawn for each sentence that was `asked` now or had one before.

    If none was asked, it is one of everyone.
    """
    jobs = {}
    for answer in result.answers:
        if (path := folder.query_folder(answer.text) / MOSAIC).exists() or answer.text in asked:
            jobs[path] = MosaicJob(path, answer.text, answer.tracks)
    if (path := folder.root / "tracks" / MOSAIC).exists() or not asked:
        jobs[path] = MosaicJob(path, "Everyone", result.tracks)
    folder.save(scene, digests, result, recipe, cutoffs, removed)
    if video:
        # The folder has dropped any mosaic that shows other tracks.
        _draw(folder, scene, [job for path, job in jobs.items() if path not in folder.receipts])
    write_report(folder, scene, result)


def _draw(folder: ResultsFolder, scene: Scene, jobs: list[MosaicJob]) -> None:
    with ExitStack() as stack:
        drafts = [replace(job, path=stack.enter_context(folder.draft_of(job.path))) for job in jobs]
        write_mosaics(scene, drafts)
        for job, draft in zip(jobs, drafts, strict=True):
            folder.install(draft.path, job.path)
