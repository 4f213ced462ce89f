"""From measurements to the probability that an identity fits a sentence.

It is written in PyTorch so that tools/fit_scorer.py can take its gradients.
"""

import torch
from torch import Tensor

from mmcrmot.models.scorers.attribute.calibration import Calibration
from mmcrmot.models.scorers.attribute.measurements import Measurements

_TEMPERATURE = 2.0  # points, of the softmax among a prompt set
_LEAST = 0.001  # no prompt set is surer than this of either outcome
_HALF_ALLOWANCE = 1.5  # the number of details that earn half of it
_MOST_PENALTY = 2.0  # log odds; so a clear fit stays one, whoever else is indexed
# When no prompt set covers a sentence, the sentence score decides. These are set, not fitted: it
# has to stand 1.2 deviations above the reference prompts, and within 2 points of the best one.
_UNREAD_SCORE, _UNREAD_GAP = (4.0, 1.2), (1.5, 2.0)


def probabilities(measured: Measurements, calibration: Calibration) -> Tensor:
    """(queries, K). "Or" is the maximum and "except" the complement: at 0.5, as for sets."""
    fits = _descriptions(measured, calibration)
    return torch.minimum(measured.wanted.max(fits, 0), 1 - measured.excepted.max(fits, 0))


def _costs(measured: Measurements, calibration: Calibration) -> Tensor:
    """(prompt sets, K) negative log probabilities: a softmax among rivals, with Platt scaling."""
    hint = calibration.curves_of([kind for kind, _ in measured.prompts])[2]
    bias = calibration.biases_of([phrase for _, phrase in measured.prompts])
    weights = torch.exp((measured.points + bias + hint * measured.hints) / _TEMPERATURE)
    margins = (
        _TEMPERATURE * (measured.positives.sum(weights) / measured.negatives.sum(weights)).log()
    )
    slope, offset, _ = calibration.curves_of(measured.kinds)
    passes = torch.sigmoid(slope * margins + offset).masked_fill(measured.ruled_out, 0)
    return -torch.log(_LEAST + (1 - 2 * _LEAST) * passes.masked_fill(measured.unseen, 0.5))


def _conjoined(measured: Measurements, costs: Tensor, dependence: Tensor | float) -> Tensor:
    """(descriptions, K) costs, by the Gumbel copula: the sum at 1, and the greatest at infinity."""
    options = measured.options.sum(costs**dependence) ** (1 / dependence)
    clauses = -measured.clauses.max(-options, 0)
    clauses = torch.where(
        measured.negated,
        -torch.log(_LEAST - torch.expm1(-clauses) * (1 - _LEAST)),
        clauses,
    )
    return (measured.conjunctions.sum(clauses**dependence) + 1e-100) ** (1 / dependence)


def _descriptions(measured: Measurements, calibration: Calibration) -> Tensor:
    """(descriptions, K). The weakest detail decides, and the others say how much doubt it is given.

    The more details there are, the likelier that one looks wrong by chance, and the less likely
    that the best match fits the rest by chance. So the allowance grows with their number, and fades
    with the distance from the best match.
    """
    dependence, sentence_weight, reach, for_best, for_all, for_sentence = calibration.decision
    costs = _costs(measured, calibration)
    odds = -torch.log(torch.expm1(_conjoined(measured, costs, dependence)))
    ranks = sentence_weight * measured.sentence_points - _conjoined(measured, costs, 1.0)
    allowance = (
        measured.details
        / (measured.details + _HALF_ALLOWANCE)
        * (
            for_best * torch.exp(_behind(ranks) / -reach)
            + for_all
            + for_sentence * (measured.sentence_scores - 2).nan_to_num()
        )
    )
    allowance = allowance.maximum(-_MOST_PENALTY * ~measured.plural)

    stands_out = _UNREAD_SCORE[0] * (measured.sentence_scores - _UNREAD_SCORE[1])
    keeps_up = _UNREAD_GAP[0] * (_UNREAD_GAP[1] - _behind(measured.sentence_points))
    unread = (stands_out.sigmoid() * keeps_up.sigmoid()).nan_to_num(1)
    fits = torch.where(measured.understood, (odds + allowance).sigmoid(), odds.sigmoid() * unread)
    return torch.where(measured.blind, fits / 2, fits)


def _behind(scores: Tensor) -> Tensor:
    return scores.amax(1, keepdim=True) - scores
