"""The predicates, by the name that `read_as` shows."""

import re
from collections.abc import Callable

import numpy as np
from mmengine.registry import Registry

#: Takes `Paths`, and any time, view or other person that the sentence names. Gives an (N,) mask.
type Predicate = Callable[..., np.ndarray]

PREDICATES = Registry("predicate", scope="mmcrmot", locations=[__package__])
#: For each predicate that brought its own wordings, a regular expression of them.
WORDINGS: dict[str, str] = {}


def predicate(name: str, *wordings: str) -> Callable[[Predicate], Predicate]:
    """Register a function under `name`, in place of any that has it.

    Args:
        wordings: the phrases that ask for it. Without them, a built-in name keeps its own.
    """

    def register(function: Predicate) -> Predicate:
        PREDICATES.register_module(name, force=True, module=function)
        if wordings:
            phrases = (re.split(r"[\s-]+", wording.lower().strip()) for wording in wordings)
            WORDINGS[name] = "|".join(" ".join(map(re.escape, words)) for words in phrases)
        return function

    return register
