"""The order of training frames. It depends only on the seed and the epoch, so runs can resume."""

from collections.abc import Iterator
from itertools import islice

from mmengine.dataset import DefaultSampler

from mmcrmot.datasets.frames import Draw, SceneFrames
from mmcrmot.errors import InputError
from mmcrmot.registry import DATA_SAMPLERS


@DATA_SAMPLERS.register_module()
class FrameSampler(DefaultSampler):
    """Shuffles groups of frames and shares them among the processes. Use with `FrameBatches`.

    Args:
        synchronised: a group is all views of one moment. Otherwise it is a single frame.
    """

    def __init__(
        self, dataset: SceneFrames, seed: int | None = None, synchronised: bool = False
    ) -> None:
        self.groups = dataset.moments if synchronised else [[at] for at in range(len(dataset))]
        super().__init__(self.groups, shuffle=True, seed=seed)

    def __iter__(self) -> Iterator[list[Draw]]:
        for group in super().__iter__():
            yield [Draw(frame, (self.seed, self.epoch, frame)) for frame in self.groups[group]]


@DATA_SAMPLERS.register_module()
class FrameBatches:
    """Batches of whole groups, with at most `batch_size` frames. A last, short batch is dropped.

    Every batch has the same number of groups, so all processes take the same number of steps.
    """

    def __init__(self, sampler: FrameSampler, batch_size: int) -> None:
        self.sampler = sampler
        views = max(map(len, sampler.groups))
        self.groups_per_batch = batch_size // views
        if not self.groups_per_batch:
            raise InputError(
                f"batch_size is {batch_size}, but a moment has {views} views; raise it"
            )
        if not len(self):
            raise InputError(f"the training set does not fill one batch of {batch_size}; lower it")

    def __len__(self) -> int:
        return len(self.sampler) // self.groups_per_batch

    def __iter__(self) -> Iterator[list[Draw]]:
        groups = iter(self.sampler)
        for _ in range(len(self)):
            yield [draw for group in islice(groups, self.groups_per_batch) for draw in group]
