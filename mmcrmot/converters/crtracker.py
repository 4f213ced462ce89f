"""The authors' CRTracker or CrossMOT file, and their APTM file, to one state dict."""

from pathlib import Path

import torch
from mmengine import DefaultScope
from torch import Tensor

from mmcrmot.converters.aptm import aptm_key
from mmcrmot.converters.crtracker_network import network_key
from mmcrmot.converters.keys import Account, convert_file
from mmcrmot.errors import InputError
from mmcrmot.models.scorers.crtracker.aptm_scorer import UNTRAINED_MARK
from mmcrmot.registry import MODELS

_DETECTOR, _APTM = "detector.", "scorer.network."
_CROSSMOT_HEADS = ("reid_heads.single_view.", "reid_heads.cross_view.")


def convert_crtracker(
    settings: dict, aptm: Path, detector: Path | None, for_training: bool = False
) -> tuple[dict[str, Tensor], list[Account], list[str]]:
    """Every weight of a config's `model`, what became of each file's keys, and the fresh keys.

    Fresh keys are those that no file gives, and are allowed only `for_training`: they are
    initialised as in a new run, and the result is marked so that it cannot be used to track.
    """
    stages = [settings.get(stage, {}).get("type") for stage in ("detector", "scorer")]
    if stages != ["CenterNetDetector", "APTMScorer"]:
        raise InputError("this config is not a CRTracker with APTM, so these files do not fit it")
    with DefaultScope.overwrite_default_scope("mmcrmot"), torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = MODELS.build(settings)

    accounts = {}
    if detector is not None:
        expected = model.detector.state_dict()
        heads = [key for key in expected if key.startswith("reid_heads.")]
        optional = [key for key in heads if not key.startswith(_CROSSMOT_HEADS)]
        accounts[_DETECTOR] = convert_file(detector, network_key, expected, optional)
    accounts[_APTM] = convert_file(aptm, aptm_key, model.scorer.network.state_dict())
    given = {
        prefix + key: tensor
        for prefix, account in accounts.items()
        for key, tensor in account.weights.items()
    }
    fresh = [key for key in model.state_dict() if key not in given]
    if fresh and not for_training:
        raise InputError(
            f"the files lack {len(fresh)} of the config's weights, such as {fresh[0]}; to start "
            "training from them, add --for-training"
        )
    if detector is None:
        model.detector.backbone.init_weights()
    if fresh:
        given[f"scorer.{UNTRAINED_MARK}"] = torch.empty(0)
    return model.state_dict() | given, list(accounts.values()), fresh
