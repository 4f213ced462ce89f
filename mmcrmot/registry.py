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
# For users' own components. MMEngine also warns of any registry that the scope lacks.
OPTIMIZERS = _child(root.OPTIMIZERS, "mmcrmot.engine")
OPTIM_WRAPPERS = _child(root.OPTIM_WRAPPERS, "mmcrmot.engine")
OPTIM_WRAPPER_CONSTRUCTORS = _child(root.OPTIM_WRAPPER_CONSTRUCTORS, "mmcrmot.engine")
PARAM_SCHEDULERS = _child(root.PARAM_SCHEDULERS, "mmcrmot.engine")
LOG_PROCESSORS = _child(root.LOG_PROCESSORS, "mmcrmot.engine")
VISUALIZERS = _child(root.VISUALIZERS, "mmcrmot.engine")
VISBACKENDS = _child(root.VISBACKENDS, "mmcrmot.engine")
FUNCTIONS = _child(root.FUNCTIONS, "mmcrmot.engine")
