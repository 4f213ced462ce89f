"""The top-level model of TransRMOT and TempRMOT."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
from mmengine.dist import all_reduce
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from mmcrmot.errors import InputError
from mmcrmot.io.views import FrameReader
from mmcrmot.language import refusals
from mmcrmot.language.judgements import is_unknown_label
from mmcrmot.models.embedders.base import Embedder
from mmcrmot.models.rmot.life_cycle import LifeCycle
from mmcrmot.models.rmot.linking import Recording, adopt_ids, union
from mmcrmot.models.rmot.online import OnlineTracker, ReferredTracks
from mmcrmot.models.rmot.propagation import Propagation
from mmcrmot.models.trackers.base import ReferringTracker
from mmcrmot.models.weights import read_checkpoint
from mmcrmot.ops.grouping import mean_per_id
from mmcrmot.pipeline.detection import embed_boxes
from mmcrmot.progress import progress
from mmcrmot.registry import MODELS, TASK_UTILS
from mmcrmot.structures import Answer, Frame, Scene, SceneResult, Tracks, Understanding
from mmcrmot.structures.clips import ClipSample
from mmcrmot.structures.data_sample import SceneSample
from mmcrmot.tracking.base import Associator
from mmcrmot.workers import prefetched

if TYPE_CHECKING:
    from mmcrmot.models.rmot.criterion import FrameLoss
    from mmcrmot.models.rmot.encoder import Memory
    from mmcrmot.models.rmot.text import Sentences


@MODELS.register_module()
class EndToEndTracker(ReferringTracker):
    """The sentence enters the network, which tracks every object and says which ones it means.

    So each sentence has a run of its own in each view, and there is no index. The scene's `tracks`
    are the union of the runs, whose ids are renamed so that they agree where their boxes do.

    Args:
        network, life_cycle, criterion: the arguments of `RMOTNetwork`, `LifeCycle` and
            `ClipCriterion`.
        propagation: a registered `Propagation`.
        embedder, associator: link the views. Without them, a scene has one view.
        start_from: a converted Deformable DETR, which `init_weights` loads before training.
        sentences_per_batch: bounds the memory at test time. It does not change the results.
        recompute_frames: in training, save memory by running the backbone and encoder again
            during the backward pass, for all frames but the last.
    """

    online = True

    def __init__(
        self,
        network: dict,
        life_cycle: dict,
        criterion: dict,
        propagation: dict,
        data_preprocessor: dict,
        embedder: dict | None = None,
        associator: dict | None = None,
        start_from: str | None = None,
        sentences_per_batch: int = 4,
        recompute_frames: bool = True,
    ) -> None:
        # These two load MMDetection's models and transformers, which takes seconds.
        from mmcrmot.models.rmot.criterion import ClipCriterion
        from mmcrmot.models.rmot.network import RMOTNetwork

        if (embedder is None) != (associator is None):
            raise InputError("linking views takes both model.embedder and model.associator")
        if sentences_per_batch < 1:
            raise InputError("model.sentences_per_batch must be at least 1")
        super().__init__(MODELS.build(data_preprocessor))
        self.network = RMOTNetwork(**network)
        self.life_cycle = LifeCycle(**life_cycle)
        self.criterion = ClipCriterion(**criterion)
        self.propagation: Propagation = MODELS.build(propagation)
        self.embedder: Embedder | None = MODELS.build(embedder) if embedder else None
        self.associator: Associator | None = TASK_UTILS.build(associator) if associator else None
        self.start_from = start_from
        self.sentences_per_batch = sentences_per_batch
        self.recompute_frames = recompute_frames

    def init_weights(self) -> None:
        if self.start_from and not Path(self.start_from).is_file():
            raise InputError(
                f"training starts from {self.start_from}, which does not exist; make it with "
                "`tools/convert.py deformable-detr`, or pass --cfg-options model.start_from=None"
            )
        self.network.init_weights()
        if self.start_from:
            self._load_detector(Path(self.start_from))

    def _load_detector(self, path: Path) -> None:
        weights, own = read_checkpoint(path).get("state_dict"), self.state_dict()
        if not weights:
            raise InputError(f"{path} is not converted; run `tools/convert.py deformable-detr`")
        for key, tensor in weights.items():
            if key not in own or own[key].shape != tensor.shape:
                raise InputError(f"{path} does not fit this config, which has no place for {key}")
        self.load_state_dict(weights, strict=False)

    def loss(self, inputs: Sequence[Tensor], data_samples: Sequence[ClipSample]) -> dict:
        """Each kind of loss, weighted, and summed over clips, frames and layers."""
        sums: dict[str, Tensor | int] = defaultdict(int)
        count = inputs[0].new_zeros(())
        for clip, sample in zip(inputs, data_samples, strict=True):
            for frame in self.frame_losses(clip, sample):
                count += frame.count
                for (_, kind), term in frame.terms.items():
                    sums[f"loss_{kind}"] += self.criterion.weights[kind] * term
        all_reduce(count, "mean")
        return {name: total / count.clamp(min=1) for name, total in sums.items()}

    def frame_losses(self, clip: Tensor, sample: ClipSample) -> Iterator[FrameLoss]:
        """Track through a normalised (T, 3, H, W) clip, with gradients that cross frames."""
        sentence = self.network.text_encoder([sample.text])
        objects = sample.gt_instances
        tracks = self.network.no_tracks()
        for index, image in enumerate(clip):
            last = index == len(clip) - 1
            if self.recompute_frames and not last:
                memory = checkpoint(self._encode, image, sentence, use_reentrant=False)
            else:
                memory = self._encode(image, sentence)
            (output,) = self.network.decode(memory, [tracks])
            loss = self.criterion(output, objects[objects.frame_ids == index])
            yield loss
            if not last:
                tracks = self.network.interaction(*self.propagation(loss.queries, output.final))

    def _encode(self, image: Tensor, sentence: Sentences) -> Memory:
        return self.network.encoder(self.network.features(image), sentence)

    def understand(self, text: str) -> Understanding:
        if is_unknown_label(text):
            return Understanding.refused(text, refusals.INVISIBLE)
        return super().understand(text)

    def _track_for(self, sample: SceneSample, texts: list[str]) -> SceneResult:
        if sample.texts and not texts:  # All were refused, and without one nobody is found.
            return SceneResult(Tracks.empty(), [])
        return super()._track_for(sample, texts)

    def track(self, sample: SceneSample) -> SceneResult:
        scene, texts = sample.scene, sample.texts
        if not texts:
            raise InputError("an end-to-end model tracks only with a sentence; give at least one")
        if len(scene.views) > 1 and self.associator is None:
            raise InputError(
                f"this config follows one view, not {len(scene.views)}; use one with 'mvmhat' in "
                "its name, or set model.embedder and model.associator"
            )
        everyone, answers = Tracks.empty(), []
        with TemporaryDirectory(prefix="mmcrmot-") as folder:
            recordings = [Recording(Path(folder, str(index))) for index in range(len(texts))]
            self._record(scene, texts, recordings)
            for text, recording in zip(texts, recordings, strict=True):
                if self.associator is None:
                    run = recording.loaded()
                else:
                    run = recording.linked(scene, self.associator)
                tracks = adopt_ids(everyone, run.tracks)
                everyone = union([everyone, tracks])
                answers.append(self._answer(text, tracks, run.refer))
        return SceneResult(everyone, answers)

    def online_trackers(self, texts: Sequence[str], count: int) -> list[OnlineTracker]:
        """Online trackers for `count` views, which share the encoded sentences."""
        size = self.sentences_per_batch
        batches = [
            self.network.text_encoder(texts[start : start + size])
            for start in range(0, len(texts), size)
        ]
        return [OnlineTracker(self.network, self.life_cycle, batches) for _ in range(count)]

    def _record(self, scene: Scene, texts: Sequence[str], recordings: list[Recording]) -> None:
        trackers = self.online_trackers(texts, len(scene.views))
        preprocessor = self.data_preprocessor
        with ExitStack() as stack:
            readers = [stack.enter_context(FrameReader(view)) for view in scene.views]
            advance = stack.enter_context(progress("Tracking", scene.num_ticks))

            def read(tick: int) -> list[tuple[Frame, np.ndarray]]:
                shown = scene.step_at(tick).frames.items()
                frames = [Frame(view, number, readers[view].read(number)) for view, number in shown]
                return [(frame, preprocessor.resize(frame.image)) for frame in frames]

            ticks = prefetched(map(read, range(scene.num_ticks)))
            for frames in stack.enter_context(closing(ticks)):
                for frame, resized in frames:
                    runs = trackers[frame.view].update(frame, preprocessor.to_input(resized))
                    for recording, run in zip(recordings, runs, strict=True):
                        recording.add(run, self._embed(frame, run))
                advance(1)

    def _embed(self, frame: Frame, run: ReferredTracks) -> np.ndarray:
        if self.embedder is None or not len(run):
            return np.empty(0)
        return embed_boxes(self.embedder, frame.image, run.tracks.boxes)

    def _answer(self, text: str, tracks: Tracks, refer: np.ndarray) -> Answer:
        """An identity's score is its mean referring probability in the rows that are returned."""
        meant = refer > self.life_cycle.refer_above
        tracks, refer = tracks[meant], refer[meant]
        scores = mean_per_id(tracks.ids, refer)
        return Answer(text, tracks.sorted(), dict(sorted(scores.items(), key=lambda x: -x[1])))
