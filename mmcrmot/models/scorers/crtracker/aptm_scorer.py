"""CRTracker's scorer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mmcrmot.errors import InputError
from mmcrmot.language import refusals
from mmcrmot.language.judgements import is_unknown_label
from mmcrmot.models.aptm.network import APTM
from mmcrmot.models.aptm.text_encoders import Pack
from mmcrmot.models.runtime.memory import ShrinkingBatches
from mmcrmot.models.runtime.precision import autocast
from mmcrmot.models.scorers.base import Evidence, Scorer
from mmcrmot.models.scorers.crtracker.prompts import Prompter, PromptTable
from mmcrmot.registry import MODELS
from mmcrmot.structures import Detections, Understanding

#: The longest sentence that APTM was trained on, [CLS] included.
MAX_TOKENS = 56
#: A key that the converter adds when the fused embedding's weights, or the fusion's, are fresh.
UNTRAINED_MARK = "untrained"


@dataclass(frozen=True, eq=False)
class EncodedTexts:
    """The sentences' (S, D) unit features, and their prompts with the encoding of those."""

    features: Tensor
    table: PromptTable
    prompts: list[Pack]


@MODELS.register_module()
class APTMScorer(Scorer):
    """Fuses a text score, from the shared space, with an attribute score, from the cross encoder.

    Training uses `image_features`, `text_features` and `fuse`. Only `feature_fusion` can learn.

    Args:
        network: an `APTM`.
        feature_fusion: joins APTM's image feature and the detector's embedding.
        prompter: says what the cross encoder is asked.
        score_fusion: joins the two scores.
        embedding: the name of the detector's embedding that is fused.
        half_precision: for the image and cross encoders, when tracking on CUDA.
    """

    tracked_class = "person"  # all that APTM was trained on

    batch_sizes = 4, 64

    def __init__(
        self,
        network: dict,
        feature_fusion: dict,
        prompter: dict,
        score_fusion: dict,
        embedding: str = "full",
        half_precision: bool = False,
    ) -> None:
        super().__init__()
        self.network: APTM = MODELS.build(network)
        self.feature_fusion = MODELS.build(feature_fusion)
        self.prompter: Prompter = MODELS.build(prompter)
        self.score_fusion = MODELS.build(score_fusion)
        self.embedding = embedding
        self.half_precision = half_precision
        self._untrained = False
        self._encoding, self._matching = ShrinkingBatches(), ShrinkingBatches()

    def _load_from_state_dict(self, state_dict: dict, prefix: str, *args: Any) -> None:
        self._untrained = state_dict.pop(prefix + UNTRAINED_MARK, None) is not None
        super()._load_from_state_dict(state_dict, prefix, *args)

    def understand(self, text: str) -> Understanding:
        if is_unknown_label(text):
            return Understanding.refused(text, refusals.INVISIBLE)
        return super().understand(text)

    def crop(self, image: np.ndarray, box: np.ndarray) -> np.ndarray:
        """The whole box, black where it leaves the frame; at least one pixel."""
        size = np.array(image.shape[1::-1])
        # No person reaches a whole frame beyond the border, but an untrained detector's box may.
        start, end = np.clip(np.rint(box).reshape(2, 2), -size, 2 * size).astype(int)
        end = np.maximum(end, start + 1)
        (left, top), (right, bottom) = np.clip((start, end), 0, size)
        crop = np.zeros((*(end - start)[::-1], 3), np.uint8)
        x, y = np.maximum(-start, 0)
        crop[y : y + bottom - top, x : x + right - left] = image[top:bottom, left:right]
        return crop

    @torch.no_grad()
    def image_features(self, crops: Sequence[np.ndarray]) -> Tensor:
        """Frozen (N, D) unit features of at least one crop."""
        return self.network.image_features(self.image_tokens(crops))

    @torch.no_grad()
    def text_features(self, texts: Sequence[str]) -> Tensor:
        """Frozen (S, D) unit features of at least one sentence. The empty one is allowed."""
        self._check_lengths(texts)
        return self.network.text_features(self.network.encode_texts(texts))

    def fuse(self, image_features: Tensor, embeddings: Tensor) -> Tensor:
        """(N, D) features whose product with `text_features` is the text score. Differentiable.

        `embeddings` are the detector's, raw or normalised.
        """
        if embeddings.requires_grad:  # training has begun, so validation may follow
            self._untrained = False
        return self.feature_fusion(image_features, embeddings)

    def check_texts(self, texts: Sequence[str]) -> None:
        if self._untrained:
            raise InputError(
                "this checkpoint has untrained weights; train from it first, with tools/train.py "
                "and --cfg-options load_from=FILE"
            )
        self._check_lengths(texts)

    def _check_lengths(self, texts: Sequence[str]) -> None:
        for text in texts:
            if (count := len(self.network.tokenise(text))) > MAX_TOKENS:
                raise InputError(
                    f'the sentence "{" ".join(text[:40].split())}..." has {count} tokens, but APTM '
                    f"reads at most {MAX_TOKENS}; shorten it"
                )

    @torch.no_grad()
    def encode(self, crops: Sequence[np.ndarray], detections: Detections) -> Evidence:
        embeddings = torch.tensor(detections.embedding(self.embedding), device=self.device)
        with autocast(self.device, self.half_precision):
            tokens = self.image_tokens(crops).float()
        fused = self.fuse(self.network.image_features(tokens), embeddings)
        return {"tokens": tokens.cpu().numpy(), "fused": fused.float().cpu().numpy()}

    @torch.no_grad()
    def encode_texts(self, texts: Sequence[str]) -> EncodedTexts:
        self.check_texts(texts)
        table = PromptTable([self.prompter.conditions(text) for text in texts])
        sentences = self.network.encode_texts(texts)
        same = table.prompts == list(texts)
        prompts = sentences if same else self.network.encode_texts(table.prompts)
        return EncodedTexts(self.network.text_features(sentences), table, prompts)

    @torch.no_grad()
    def score(self, evidence: Evidence, texts: EncodedTexts) -> np.ndarray:
        def score_rows(rows: range) -> Tensor:
            tokens, fused = (
                torch.tensor(evidence[name][rows], device=self.device)
                for name in ("tokens", "fused")
            )
            with autocast(self.device, self.half_precision):
                logits = self.network.match_logits(texts.prompts, tokens).float()
            return self.score_fusion(fused @ texts.features.T, texts.table.combine(logits))

        scores = self._matching.map(score_rows, range(len(evidence["fused"])), self.batch_size)
        return torch.cat(scores).float().cpu().numpy()

    def image_tokens(self, crops: Sequence[np.ndarray]) -> Tensor:
        """(N, tokens, width), the cross encoder's view of at least one crop."""
        return torch.cat(self._encoding.map(self.network.encode_images, crops, self.batch_size))
