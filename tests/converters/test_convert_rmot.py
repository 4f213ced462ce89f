"""Accounting for keys. The reference outputs show that each key lands in the right place."""

import runpy
import sys
from pathlib import Path

import pytest
import torch
from rmot_golden import key_shapes
from tiny_rmot import tiny_config

from mmcrmot.config import load_config
from mmcrmot.converters.keys import write_checkpoint
from mmcrmot.converters.rmot import convert_deformable_detr, convert_rmot
from mmcrmot.errors import InputError
from mmcrmot.models.weights import read_checkpoint
from mmcrmot.registry import MODELS

CONVERT = str(Path(__file__).parents[2] / "tools/convert.py")
DETR = ("backbone.", "input_proj.", "transformer.", "query_embed.", "bbox_embed.", "class_embed.")


def hollow(test_data, family):
    """Tensors of the authors' shapes that take no room."""
    shapes = key_shapes(test_data, family)
    return {key: torch.zeros(()).expand(shape) for key, shape in shapes.items()}


def saved(folder, weights):
    torch.save({"model": weights}, folder / "theirs.pth")
    return folder / "theirs.pth"


@pytest.mark.reference
def test_every_key_is_accounted_for(test_data, tmp_path):
    weights = hollow(test_data, "temprmot") | {
        "text_encoder.embeddings.position_ids": torch.ones(1)
    }
    model = load_config("temprmot_mvmhat_crtrack").model
    account = convert_rmot(model, saved(tmp_path, weights))
    # The copy of the box heads, a norm, the pooler, a fusion module and the position ids.
    assert (len(account.weights), len(account.unused)) == (924, 36 + 2 + 2 + 4 + 1)

    for name, theirs, message in [
        ("transrmot_refer-kitti", weights, "STReasoner.* no place"),
        ("temprmot_refer-kitti", hollow(test_data, "transrmot"), "lacks 122"),
        ("temprmot_refer-kitti", weights | {"head.weight": torch.ones(1)}, "not part of"),
        ("zero_shot", weights, "not one of TransRMOT"),
    ]:
        with pytest.raises(InputError, match=message):
            convert_rmot(load_config(name).model, saved(tmp_path, theirs))


@pytest.mark.reference
def test_a_coco_detector_keeps_its_row_for_people(test_data, tmp_path, monkeypatch):
    weights = {k: v for k, v in hollow(test_data, "transrmot").items() if k.startswith(DETR)}
    for layer in range(6):
        weights[f"class_embed.{layer}.weight"] = torch.arange(91.0)[:, None].expand(91, 256)
        weights[f"class_embed.{layer}.bias"] = -torch.arange(91.0)
    name, out = "temprmot_refer-kitti", tmp_path / "start.pth"
    arguments = ["deformable-detr", name, out, "--weights", saved(tmp_path, weights)]
    monkeypatch.setattr(sys, "argv", [CONVERT, *map(str, arguments)])
    runpy.run_path(CONVERT, run_name="__main__")
    ours = read_checkpoint(out)["state_dict"]
    assert len(ours) == len(weights) - 36
    assert ours["network.decoder.object_heads.5.weight"].tolist() == [[1] * 256]
    assert ours["network.decoder.object_heads.0.bias"].tolist() == [-1]

    unrefined = {key: v for key, v in weights.items() if "decoder.bbox_embed" not in key}
    with pytest.raises(InputError, match="without iterative box refinement"):
        convert_deformable_detr(load_config(name).model, saved(tmp_path, unrefined))


def test_training_starts_from_the_converted_detector(tmp_path):
    start, key = tmp_path / "start.pth", "network.decoder.object_heads.0.bias"
    config = tiny_config(tmp_path, "temprmot_refer-kitti", {"model.start_from": str(start)})
    model = MODELS.build(config.model)
    with pytest.raises(InputError, match=r"convert\.py deformable-detr"):
        model.init_weights()
    saved(tmp_path, {"class_embed.0.bias": torch.ones(91)}).rename(start)
    with pytest.raises(InputError, match="not converted"):
        model.init_weights()
    torch.save({"state_dict": {key: torch.ones(2)}}, start)
    with pytest.raises(InputError, match="does not fit"):
        model.init_weights()

    start.unlink()
    write_checkpoint(start, {key: torch.ones(1)})
    model.init_weights()
    assert model.state_dict()[key].item() == 1
    # The refinement starts by leaving boxes as they are, and RoBERTa never uses dropout.
    boxes = torch.rand(5, 4)
    refine = model.network.temporal.refinement.box_head
    torch.testing.assert_close(refine(torch.randn(5, 32), boxes), boxes)
    read = model.train().network.text_encoder
    assert torch.equal(read(["a red car"]).words, read(["a red car"]).words)
