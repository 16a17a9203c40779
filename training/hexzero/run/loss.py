"""The loss, and the check on a user's own."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from hexzero.data.window import Batch
from hexzero.errors import LossError

# `import hexzero` reaches this module, and must not wait for torch.
if TYPE_CHECKING:
    from torch import Tensor

    from hexzero.nn.network import Prediction

Loss = Callable[["Prediction", "Batch[Tensor]"], Any]
_MASKED = -1e9


def default_loss(outputs: "Prediction", batch: "Batch[Tensor]") -> dict[str, "Tensor"]:
    """The terms `policy` and `value`, and `margin` and `ownership` if the network has those heads.

    The trainer sums them, with the `learner.NAME_weight` settings as weights.
    """
    import torch.nn.functional as F

    def outcome_loss(predicted: "Tensor", target: "Tensor") -> "Tensor":
        """Cross-entropy for a target in [-1, 1] that tanh(predicted) estimates."""
        return F.binary_cross_entropy_with_logits(2 * predicted, (1 + target) / 2, reduction="none")

    terms = {
        "policy": -(batch.policy * log_policy(outputs, batch)).sum(dim=1),
        "value": outcome_loss(outputs.value, batch.value),
    }
    if outputs.margin is not None:
        errors = F.smooth_l1_loss(outputs.margin, batch.margin, beta=0.5, reduction="none")
        terms["margin"] = errors * batch.finished
    if outputs.ownership is not None:
        errors = outcome_loss(outputs.ownership, batch.ownership).mean(dim=1)
        terms["ownership"] = errors * batch.finished
    return {name: term.mean() for name, term in terms.items()}


def log_policy(outputs: "Prediction", batch: "Batch[Tensor]") -> "Tensor":
    return outputs.policy.masked_fill(~batch.action_mask, _MASKED).log_softmax(dim=1)


def checked_terms(returned: Any) -> dict[str, "Tensor"]:
    """What a loss returned, as named scalars. A lone one is called `total`."""
    import torch

    terms = dict(returned) if isinstance(returned, Mapping) else {"total": returned}
    for name, term in terms.items():
        if not isinstance(name, str):
            raise LossError(f"the loss's terms are named by text, not {name!r}")
        if isinstance(term, int | float):
            terms[name] = torch.tensor(float(term))
        elif not isinstance(term, torch.Tensor) or term.is_complex():
            raise LossError(f"the loss's term {name!r} is a {type(term).__name__}, not a scalar")
        elif term.ndim:
            shape = tuple(term.shape)
            raise LossError(f"the loss's term {name!r} has shape {shape}; it must be a scalar")
    if not any(term.requires_grad for term in terms.values()):
        raise LossError("no term of the loss has a gradient; compute one from the outputs")
    return terms
