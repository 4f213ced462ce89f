"""A user's own labelled scenes."""

import re
from pathlib import Path

from mmcrmot.datasets.base import LabelledScene, SceneDataset
from mmcrmot.errors import InputError
from mmcrmot.io.labels import has_labels, read_labels
from mmcrmot.io.views import open_scene
from mmcrmot.registry import DATASETS


@DATASETS.register_module()
class OwnScenes(SceneDataset):
    """`data_root` is a scene's folder, or holds such folders; those without labels are left out.

    A scene has `view1.mp4` (or any video, or a folder of images), `view2.mp4` and so on,
    `gt/view1.txt` and so on, and optionally `ignore/` and `queries.json`.
    """

    def _folders(self) -> dict[str, Path]:
        folders = [self.root.resolve()] if has_labels(self.root) else sorted(self.root.iterdir())
        return {folder.name: folder for folder in folders if folder.is_dir() and has_labels(folder)}

    def scene_names(self) -> list[str]:
        return list(self._folders())

    def load_scene(self, name: str) -> LabelledScene:
        folder = self._folders()[name]
        sources = view_sources(folder)
        scene = open_scene(sources)
        labels = read_labels(folder, scene)
        if len(sources) != labels.num_views:
            raise InputError(
                f"{folder} has {len(sources)} views, but labels for {labels.num_views}"
            )
        return LabelledScene(name, scene, labels)


def view_sources(folder: Path) -> list[Path]:
    """The videos or image folders named view1, view2 and so on, in that order."""
    numbered = sorted(
        (int(match[1]), path)
        for path in folder.iterdir()
        if (match := re.fullmatch(r"view(\d+)(?!\.(txt|json|ini)$)(\.\w+)?", path.name.lower()))
    )
    if not numbered or [number for number, _ in numbered] != list(range(1, len(numbered) + 1)):
        names = ", ".join(path.name for _, path in numbered)
        raise InputError(
            f"the views in {folder} must count from view1, each once; found {names or None}"
        )
    return [path for _, path in numbered]
