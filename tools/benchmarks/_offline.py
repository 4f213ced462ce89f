"""What the offline benchmarks share: their options, and models that need no download."""

import argparse
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import transformers
from crtracker import PEOPLE, still_scene

from mmcrmot.engine.devices import choose_device
from mmcrmot.io.formats.mot import write_tracks
from mmcrmot.models.hub import quiet_transformers
from mmcrmot.structures import Scene, Tracks
from mmcrmot.terminal import short_errors

SENTENCE = "a man in a red coat"


@dataclass(frozen=True)
class Bench:
    """A device, and a temporary folder. On a CPU everything is tiny, just to exercise the code."""

    device: torch.device
    folder: Path
    compiling: bool

    @property
    def small(self) -> bool:
        return self.device.type == "cpu"

    @property
    def frame_size(self) -> tuple[int, int]:
        return (320, 180) if self.small else (1920, 1080)

    @property
    def shares(self) -> np.ndarray:
        """(people, 4) corners in shares of a frame, side by side."""
        lefts = np.arange(PEOPLE)[:, None] / PEOPLE
        return lefts * (1, 0, 1, 0) + (0.02, 0.4, 0.08, 0.7)

    @property
    def boxes(self) -> np.ndarray:
        return self.shares * np.tile(self.frame_size, 2)

    def compile(self, module: torch.nn.Module) -> torch.nn.Module:
        # On a CPU, tracing is enough; making kernels would take minutes.
        module.compile(backend="eager" if self.small else "inductor")
        return module

    def scene(self, views: int, frames: int) -> Scene:
        """People who stand still. The first view is also written as a labelled scene."""
        folder = self.folder / "scene"
        (folder / "gt").mkdir(parents=True)
        numbers, people = np.divmod(np.arange(frames * PEOPLE), PEOPLE)
        labels = Tracks.build(0, numbers + 1, people + 1, self.boxes[people])
        write_tracks(folder / "gt/view1.txt", labels)
        (folder / "queries.json").write_text(json.dumps([{"text": SENTENCE, "ids": [1]}]))
        return still_scene(folder / "view1", views, frames, self.frame_size)

    def _model_folder(self, name: str, *parts: Any) -> str:
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *dict.fromkeys(SENTENCE.split())]
        tokenizer = transformers.BertTokenizer({word: at for at, word in enumerate(words)})
        folder = self.folder / name
        with quiet_transformers():
            for part in (tokenizer, *parts):
                part.save_pretrained(folder)
        scaling = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
        (folder / "preprocessor_config.json").write_text(json.dumps(scaling))
        return str(folder)

    @property
    def _transformer_sizes(self) -> dict[str, int]:
        """Transformers' defaults are those of the base models."""
        tiny = {"hidden_size": 24, "intermediate_size": 24, "num_hidden_layers": 1}
        return tiny if self.small else {}

    def roberta(self) -> str:
        return self._model_folder("roberta", transformers.RobertaConfig(**self._transformer_sizes))

    def siglip(self) -> str:
        sizes = self._transformer_sizes
        text = sizes | {"bos_token_id": 2, "eos_token_id": 3}
        config = transformers.SiglipConfig(text_config=text, vision_config=sizes)
        return self._model_folder("siglip", transformers.SiglipModel(config))

    def detr(self) -> str:
        resnet = {"hidden_sizes": [16] * 4, "depths": [1] * 4} if self.small else {}
        rest = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1} if self.small else {}
        backbone = transformers.ResNetConfig(out_features=["stage4"], **resnet)
        config = transformers.DetrConfig(backbone_config=backbone, id2label={0: "person"}, **rest)
        return self._model_folder("detr", transformers.DetrForObjectDetection(config))

    def crtracker_options(self) -> dict[str, Any]:
        options: dict[str, Any] = {"model.scorer.network.tokenizer": self._model_folder("bert")}
        if self.small:
            options["model.detector"] = {
                "input_size": (160, 96),
                "backbone": {"name": "test_resnet", "levels": (1, 2)},
            }
            swin = {"input_size": (16, 48), "width": 8, "depths": (1, 1), "num_heads": (1, 2)}
            options["model.scorer.network.image_encoder"] = swin | {"window": 2}
            options["model.scorer.network.text_encoder"] = {"width": 24, "depth": 1}
            options["model.scorer.network.cross_encoder.depth"] = 1
        return options


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        choices=("cuda", "cpu"),
        default="cuda",
        help="cpu runs tiny networks, and so checks only the code (default: cuda)",
    )


@contextmanager
def open_bench(description: str) -> Iterator[Bench]:
    """The bench that the command line asks for."""
    parser = argparse.ArgumentParser(description=description)
    add_device_argument(parser)
    parser.add_argument("--compile", action="store_true", help="measure torch.compile instead")
    args = parser.parse_args()
    # The phrases of random models stay out of the user's cache.
    with (
        short_errors(),
        TemporaryDirectory() as folder,
        patch.dict(os.environ, XDG_CACHE_HOME=folder),
    ):
        torch.manual_seed(0)
        yield Bench(choose_device(args.device), Path(folder), args.compile)


def compare(title: str, unit: str, rates: dict[str, float]) -> None:
    """The first is the baseline."""
    print(f"{title}, {unit} a second")
    for name, rate in rates.items():
        print(f"  {name:36}{rate:9.2f}{rate / next(iter(rates.values())):7.2f}x", flush=True)
