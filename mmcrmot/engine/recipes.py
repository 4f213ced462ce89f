"""Building the model that an index names. The folder may be a stranger's, so it is only data."""

import sys
from pathlib import Path
from typing import Any

from mmengine.utils import import_modules_from_strings

import mmcrmot.tracking  # noqa: F401  (registers its stages)
from mmcrmot.engine.building import HUB_NAME_KEYS, build_model
from mmcrmot.errors import InputError
from mmcrmot.index.store import Index
from mmcrmot.io.digests import files_digest
from mmcrmot.language.class_sentences import COMMON_CLASSES
from mmcrmot.models import hub
from mmcrmot.models.detectors.absent import AbsentDetector
from mmcrmot.models.trackers.two_stage import TwoStageTracker
from mmcrmot.registry import MODELS, TASK_UTILS

# Components in these packages run no code and fetch no file that their arguments name.
_HARMLESS = (
    "mmcrmot.tracking.",
    *(f"mmcrmot.models.{package}." for package in ("scorers", "encoders", "aptm", "runtime")),
)
_HARMLESS_IN_DETECTING = (
    *_HARMLESS,
    *(f"mmcrmot.models.detectors.{name}" for name in ("transformers_detector", "focus", "crowds")),
    *(f"mmcrmot.models.embedders.{name}" for name in ("colour", "pretrained")),
)
_DETECTING_STAGES = ("detector", "embedder")
_SPEED_SETTINGS = ("frames_per_batch", "crops_per_batch", "parallel_views", "hardware_decoding")
_ANSWERING_STAGES = ("scheduler", "associator", "picker", "scorer", "selector")
_PERSON_DETECTORS = ("TransformersDetector", "MMDetDetector")


def listed_classes(index: Index) -> list[str]:
    """Those of the index's detector. An earlier index does not list them, so they are a guess."""
    with index.reading():
        manifest = index.manifest()
        is_general = manifest["recipe"]["model"]["detector"]["type"] in _PERSON_DETECTORS
        return list(map(str, manifest["keys"].get("classes", COMMON_CLASSES * is_general)))


def model_of_recipe(
    recipe: dict[str, Any], trust: bool = False, detects: bool = False, target: str | None = None
) -> TwoStageTracker:
    """The stages that answer sentences and, if it `detects`, those before them too.

    Without `trust`, nothing is imported or downloaded. `target` is the detector's, where the
    recipe does not name it.
    """
    _import(recipe["imports"], trust)
    settings, checkpoint = recipe["model"], recipe["checkpoint"] and Path(recipe["checkpoint"])
    if (
        checkpoint
        and checkpoint.is_file()
        and files_digest([checkpoint]) != recipe["checkpoint_digest"]
    ):
        raise InputError(f"{checkpoint} has changed since the index was made; run track again")
    kind = _registered(settings["type"])
    is_two_stage = isinstance(kind, type) and issubclass(kind, TwoStageTracker)
    if not trust:
        if not is_two_stage:
            raise _distrusted(f"the model {settings['type']}")
        _check_harmless([settings.get(stage) for stage in _ANSWERING_STAGES], _HARMLESS)
        if detects:
            _check_harmless([settings.get(s) for s in _DETECTING_STAGES], _HARMLESS_IN_DETECTING)
    if is_two_stage and (not trust or kind.__module__.startswith("mmcrmot.")):
        kept = (*_DETECTING_STAGES, *_SPEED_SETTINGS) * detects
        settings = _without_detector(settings, target) | {
            n: settings[n] for n in kept if n in settings
        }
    model = build_model(settings, checkpoint)
    if not isinstance(model, TwoStageTracker):
        raise InputError("the index was not made by a two-stage config")
    return model


def _import(names: list[str] | str, trust: bool) -> None:
    listed = [names] if isinstance(names, str) else names or []
    if not (missing := [name for name in listed if name not in sys.modules]):
        return
    if not trust:
        raise _distrusted(f"the Python module {missing[0]}")
    try:
        import_modules_from_strings(missing)
    except ImportError as error:
        raise InputError(f"the index's config needs {missing}: {error}") from error


def _registered(name: str) -> Any:
    """A registry's own lookup would import whatever a dotted name says."""
    return (TASK_UTILS.module_dict | MODELS.module_dict).get(name.removeprefix("mmcrmot."))


def _check_harmless(node: Any, modules: tuple[str, ...]) -> None:
    if isinstance(node, dict):
        if node.get("_scope_", "mmcrmot") != "mmcrmot":  # MMEngine imports a scope's package
            raise _distrusted(f"the package {node['_scope_']}")
        if "type" in node:
            kind = _registered(str(node["type"]))
            # A class from elsewhere was registered by the caller's own program.
            ours = kind is None or kind.__module__.startswith("mmcrmot.")
            if ours and not (kind and kind.__module__.startswith(modules)):
                raise _distrusted(f"the component {node['type']}")
        for key in HUB_NAME_KEYS:
            if isinstance(name := node.get(key), str) and not hub.is_at_hand(name, key == "model"):
                raise _distrusted(f"the model {name}, which is not on this machine")
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            _check_harmless(child, modules)


def _without_detector(settings: dict[str, Any], target: str | None) -> dict[str, Any]:
    detector = settings["detector"]
    target = detector.get("target", "person" if detector["type"] in _PERSON_DETECTORS else target)
    kept = ("type", *_ANSWERING_STAGES, "loss_weights")  # only training would build the last
    stand_in = {"type": AbsentDetector, "target": target}
    return {name: settings[name] for name in kept if name in settings} | {"detector": stand_in}


def _distrusted(what: str) -> InputError:
    return InputError(
        f"the results folder names {what}; if you trust whoever made the folder, add --trust "
        "(trust=True in Python)"
    )
