"""The contract of every top-level model."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import torch
from mmengine.model import BaseModel

from mmcrmot.errors import InputError
from mmcrmot.language import refusals
from mmcrmot.language.judgements import screen
from mmcrmot.language.sentences import plain_spelling
from mmcrmot.structures import Answer, Cutoff, Scene, SceneResult, Tracks, Understanding
from mmcrmot.structures.data_sample import SceneSample


class ReferringTracker(BaseModel):
    """A scene and its sentences in, tracks per sentence out.

    The command, the Python API and the runner all reach `track` through `test_step`.
    """

    #: Whether the model itself reads no future frame. Its stages each say so for themselves.
    online: bool = False

    @property
    def needs_checkpoint(self) -> bool:
        """Whether the model has weights that mean nothing until a checkpoint is loaded."""
        return bool(self.state_dict())

    def test_step(self, data: dict) -> list[SceneSample]:
        # Scenes hold no tensors, so there is nothing for the data preprocessor to do.
        return self(data["inputs"], data["data_samples"], mode="predict")

    def val_step(self, data: dict) -> list[SceneSample]:
        return self.test_step(data)

    def forward(self, inputs: Any, data_samples: Any = None, mode: str = "predict") -> Any:
        if mode == "loss":
            return self.loss(inputs, data_samples)
        if mode == "predict":
            return self.predict(data_samples)
        raise ValueError(f"mode must be 'loss' or 'predict', not {mode!r}")

    @torch.no_grad()
    def predict(self, data_samples: Sequence[SceneSample]) -> list[SceneSample]:
        """Set `result` on each sample."""
        for sample in data_samples:
            track = partial(self._track_for, sample)
            sample.result = self.answer_visible(sample.scene, sample.texts, track)
        return list(data_samples)

    def _track_for(self, sample: SceneSample, texts: list[str]) -> SceneResult:
        asked = sample.clone()
        asked.texts = texts
        return self.track(asked)

    def understand(self, text: str) -> Understanding:
        """How the model reads a sentence that holds no judgement of character or intent."""
        return Understanding(plain_spelling(text))

    def answer_visible(
        self,
        scene: Scene,
        texts: Sequence[str],
        answer: Callable[[list[str]], SceneResult],
        understand: Callable[[str], Understanding] | None = None,
    ) -> SceneResult:
        """An answer to each sentence. `answer` is asked only for what they name that is visible.

        So no model ever sees a judgement, and no threshold brings back people for a refusal.
        """
        readings = [self._read(text, understand or self.understand) for text in texts]
        result = answer([visible for visible, reading in readings if not reading.refusal])
        found, answers = iter(result.answers), []
        for text, (_, reading) in zip(texts, readings, strict=True):
            if reading.refusal:
                answers.append(Answer(text, Tracks.empty(), {}, **asdict(reading)))
                continue
            own = next(found)
            unchecked = tuple(dict.fromkeys((*reading.unchecked, *own.unchecked)))
            read_as = own.read_as or reading.read_as
            spans = own.tracks.tracklets().spans(scene)
            answers.append(
                replace(own, text=text, read_as=read_as, unchecked=unchecked, spans=spans)
            )
        return replace(result, answers=answers)

    def _read(
        self, text: str, understand: Callable[[str], Understanding]
    ) -> tuple[str, Understanding]:
        screened = screen(text)
        if screened.visible is None:
            judged = screened.judgements
            refusal = refusals.for_judgements(judged) if judged else refusals.INVISIBLE
            return text, Understanding.refused(text, refusal)
        reading = understand(screened.visible)
        unchecked = (*screened.judgements, *reading.unchecked)
        return screened.visible, replace(reading, unchecked=unchecked)

    def answer_earlier(
        self, sample: SceneSample, earlier: Mapping[str, Cutoff]
    ) -> tuple[SceneResult, dict[str, Cutoff]]:
        """A sample's result with more sentences answered, and the cutoffs that they were given."""
        whole = SceneSample(scene=sample.scene, texts=[*sample.texts, *earlier])
        return self.predict([whole])[0].result, {}  # the ids depend on all of the sentences

    @abstractmethod
    def track(self, sample: SceneSample) -> SceneResult:
        """Stream the scene's frames and answer `sample.texts`.

        Raises `InputError` for a sentence that cannot be read whole, before any frame is decoded.
        """

    def loss(self, inputs: Any, data_samples: Any) -> dict[str, torch.Tensor]:
        raise InputError(f"{type(self).__name__} has nothing to train")
