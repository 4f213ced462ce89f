"""The P-by-K batches of Hermans et al., "In Defense of the Triplet Loss", 2017."""

import math
from collections.abc import Iterator

import numpy as np
from mmengine.dataset import DefaultSampler

from mmcrmot.datasets.frames import Draw
from mmcrmot.errors import InputError
from mmcrmot.registry import DATA_SAMPLERS
from mmcrmot.structures.tracks import group_rows


@DATA_SAMPLERS.register_module()
class PKSampler:
    """Batches of P people with K crops each, so that every crop has matches and strangers.

    A batch depends only on the seed, the process, the epoch and the step, so runs can resume. An
    epoch draws about as many crops as the dataset has.

    Args:
        sampler: gives the `CropDataset`, the seed and the epoch.
        batch_size: P times K. With fewer than P people, a batch holds them all.
        crops_per_identity: K. A person who has fewer repeats some.
    """

    def __init__(self, sampler: DefaultSampler, batch_size: int, crops_per_identity: int) -> None:
        self.sampler, self.crops_per_identity = sampler, crops_per_identity
        self._people = [rows for _, rows in group_rows(sampler.dataset.identities)]
        if len(self._people) < 2:
            raise InputError("the training set shows one person; Re-ID needs at least two")
        if not 2 <= crops_per_identity <= batch_size / 2 or batch_size % crops_per_identity:
            raise InputError(
                f"batch_size is {batch_size} and crops_per_identity {crops_per_identity}, but a "
                "batch must hold two or more people, each with two or more crops"
            )
        self._people_per_batch = min(batch_size // crops_per_identity, len(self._people))

    def __len__(self) -> int:
        return math.ceil(len(self.sampler) / (self._people_per_batch * self.crops_per_identity))

    def __iter__(self) -> Iterator[list[Draw]]:
        for step in range(len(self)):
            seed = (self.sampler.seed, self.sampler.rank, self.sampler.epoch, step)
            rng = np.random.default_rng(seed)
            crops = [
                crop
                for person in rng.choice(len(self._people), self._people_per_batch, replace=False)
                for crop in np.resize(
                    rng.permutation(self._people[person]), self.crops_per_identity
                )
            ]
            yield [Draw(int(crop), (*seed, place + 1)) for place, crop in enumerate(crops)]
