"""An APTM of a few thousand weights that needs no download."""

import string

import torch
from mmengine import Config

from mmcrmot.converters.aptm import aptm_key
from mmcrmot.paths import config_dir
from mmcrmot.registry import MODELS

WORDS = ["man", "woman", "person", "wearing", "carrying", "in", "red", "blue", "coat", "bag", "cap"]
PIECES = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
VOCABULARY = list(dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *PIECES]))


def scorer_config(name="aptm_scorer"):
    return Config.fromfile(config_dir() / "_base_/models/aptm.py")[name].to_dict()


def tiny_network(folder):
    """The config of an `APTM`, whose vocabulary is written into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY))
    return dict(
        type="APTM",
        image_encoder=dict(
            type="APTMImageEncoder",
            input_size=(16, 48),
            width=8,
            depths=(2, 2),
            num_heads=(1, 2),
            window=2,
        ),
        text_encoder=dict(
            type="APTMTextEncoder", width=8, depth=6, num_heads=2, vocabulary_size=len(VOCABULARY)
        ),
        cross_encoder=dict(type="APTMCrossEncoder", depth=2, num_heads=2),
        tokenizer=str(folder),
        channels=256,
    )


def authors_aptm(test_data, network):
    """Random weights for such a network, under the key names of the authors' file."""
    ours = MODELS.build(network).state_dict() | {None: torch.zeros(1)}
    keys = (test_data / "reference/keys_aptm.txt").read_text().split()[::3]
    return {key: ours[aptm_key(key)] for key in keys if aptm_key(key) in ours}
