import argparse
from fractions import Fraction

import pytest
import torch

from mmcrmot.converters.keys import convert_file, write_checkpoint
from mmcrmot.errors import InputError
from mmcrmot.models.weights import load_weights

THEIRS = {"fc.weight": torch.ones(2, 3), "fc.bias": torch.ones(2), "temp": torch.ones(())}


def convert(folder, content, optional=()):
    torch.save(content, folder / "theirs.pth")
    return convert_file(
        folder / "theirs.pth",
        lambda key: None if key == "temp" else key.removeprefix("fc."),
        torch.nn.Linear(3, 2).state_dict(),
        optional,
    )


@pytest.mark.parametrize(
    "content",
    [
        THEIRS,
        {"model": THEIRS, "args": argparse.Namespace(lr=0.1)},
        {"epoch": 20, "state_dict": {f"module.{key}": value for key, value in THEIRS.items()}},
    ],
)
def test_each_layout_converts_to_a_checkpoint_that_loads(tmp_path, content):
    account = convert(tmp_path, content)
    assert str(account).endswith("2 tensors converted, 1 unused")
    write_checkpoint(tmp_path / "ours.pth", account.weights)
    load_weights(model := torch.nn.Linear(3, 2), tmp_path / "ours.pth")
    assert model(torch.ones(3)).tolist() == [4, 4]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (THEIRS | {"extra": torch.ones(1)}, "holds extra, for which"),
        (THEIRS | {"bias": torch.ones(2)}, "holds bias, for which"),
        (THEIRS | {"fc.bias": torch.ones(5)}, r"\(5,\), but the config needs \(2,\)"),
        ({"fc.weight": torch.ones(2, 3)}, "lacks 1 .* such as bias"),
        ({"epoch": 3}, "holds no state dict"),
        ({"model": THEIRS, "config": Fraction(1, 3)}, "is refused"),
    ],
)
def test_a_file_that_does_not_add_up_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        convert(tmp_path, content)


def test_optional_keys_may_be_missing(tmp_path):
    assert list(convert(tmp_path, {"fc.bias": torch.ones(2)}, ["weight"]).weights) == ["bias"]


def test_an_existing_file_is_kept(tmp_path):
    (path := tmp_path / "mine.pth").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        write_checkpoint(path, THEIRS)
    with pytest.raises(InputError, match="cannot write"):
        write_checkpoint(path / "inside.pth", THEIRS)
    assert path.read_text() == "mine"
