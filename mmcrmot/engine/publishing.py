"""Turning a model's result into the files that users look at."""

from mmcrmot.io.results import MOSAIC, ResultsFolder
from mmcrmot.structures import Scene, SceneResult
from mmcrmot.visualization import MosaicJob, write_mosaics


def write_videos(folder: ResultsFolder, scene: Scene, result: SceneResult) -> None:
    """A mosaic for each sentence or, if there is none, one of everyone."""
    jobs = {
        answer.text: MosaicJob(
            folder.query_folder(answer.text) / MOSAIC, answer.text, answer.tracks
        )
        for answer in result.answers
    } or {"": MosaicJob(folder.root / "tracks" / MOSAIC, "Everyone", result.tracks)}
    # The folder has dropped any mosaic that shows other tracks.
    if missing := [job for job in jobs.values() if not job.path.exists()]:
        write_mosaics(scene, missing)
