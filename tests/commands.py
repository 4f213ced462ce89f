"""Running the `mmcrmot` command in the test's own process, and reading what it wrote."""

import json

import pytest
import torch
import toy

from mmcrmot.cli.main import main
from mmcrmot.registry import MODELS


@MODELS.register_module(force=True)
class WeightedScorer(toy.ToyScorer):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))


def run(*arguments):
    main(list(map(str, arguments)))


def error_of(*arguments):
    with pytest.raises(SystemExit) as stop:
        run(*arguments)
    message = str(stop.value.code)
    assert message.startswith("error: ") and "\n" not in message
    return message


def answers(out):
    queries = json.loads((out / "results.json").read_text())["queries"]
    return {query["text"]: query for query in queries}
