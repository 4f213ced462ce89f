"""Children of MMEngine's registries, under the scope `mmcrmot`."""

import mmengine.registry as root
from mmengine.registry import Registry


def _child(parent: Registry, location: str) -> Registry:
    return Registry(parent.name, parent=parent, scope="mmcrmot", locations=[location])


# Networks: top-level models, detectors, embedders, scorers and their parts.
MODELS = _child(root.MODELS, "mmcrmot.models")
# Stages without a network: schedulers, associators, crop pickers, selectors.
TASK_UTILS = _child(root.TASK_UTILS, "mmcrmot.tracking")
DATASETS = _child(root.DATASETS, "mmcrmot.datasets")
DATA_SAMPLERS = _child(root.DATA_SAMPLERS, "mmcrmot.datasets")
TRANSFORMS = _child(root.TRANSFORMS, "mmcrmot.datasets")
METRICS = _child(root.METRICS, "mmcrmot.evaluation.metrics")
HOOKS = _child(root.HOOKS, "mmcrmot.engine")
LOOPS = _child(root.LOOPS, "mmcrmot.engine")
