"""The data sample that MMEngine's runner passes around at test time."""

from pathlib import Path

from mmengine.structures import BaseDataElement

from mmcrmot.structures.results import Labels, SceneResult
from mmcrmot.structures.scene import Scene


class SceneSample(BaseDataElement):
    """A whole scene with a group of sentences. It holds no pixels: models stream the frames.

    Attributes:
        name: the scene's name in reports.
        scene: the views.
        texts: the sentences.
        labels: ground truth, if any; `labels.queries` follows the order of `texts`.
        index_dir: where a two-stage model keeps its index, if it should outlast the call.
        recipe: how to build the model again, as plain data; stored in the index.
        result: set by the model; `result.answers` follows the order of `texts`.
    """

    name: str
    scene: Scene
    texts: list[str]
    labels: Labels
    index_dir: Path
    recipe: dict
    result: SceneResult
