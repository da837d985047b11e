"""Muon for the hidden convolutions and linear layers, AdamW for the other parameters."""

import collections
import math

import torch

NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.775, 2.0315)
NEWTON_SCHULZ_STEP_COUNT = 5
UPDATE_RMS = 0.2
"""AdamW's typical update size, so that both optimizers share one learning rate."""
MOMENTUM = 0.9
WEIGHT_DECAY = 0.03
ADAMW_LAYERS = ("conv1.", "map_head.", "attribute_head.")


def orthogonalize(matrices: torch.Tensor) -> torch.Tensor:
    """Move the singular values of a batch of `matrices` close to 1."""
    is_tall = matrices.shape[1] > matrices.shape[2]
    result = matrices.mT if is_tall else matrices
    result = result / (result.norm(dim=(1, 2), keepdim=True) + 1e-12)
    result = result.bfloat16() if result.is_cuda else result
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    for _ in range(NEWTON_SCHULZ_STEP_COUNT):
        gram = result @ result.mT
        result = torch.baddbmm(
            result, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), result, beta=a
        )
    return result.mT if is_tall else result


class DetectorOptimizer:
    """torch.optim.Muon accepts no convolutions, and does not batch layers of equal shape."""

    def __init__(self, model: torch.nn.Module) -> None:
        self._groups, others = collections.defaultdict(list), []
        for name, parameter in model.named_parameters():
            if not parameter.requires_grad:
                continue
            is_matrix = parameter.ndim > 1 and parameter.shape[1] > 1
            if is_matrix and not name.startswith(ADAMW_LAYERS):
                self._groups[parameter.shape].append(parameter)
            else:
                others.append(parameter)
        self._momenta = [torch.stack(group).detach() * 0 for group in self._groups.values()]
        self.learning_rate = torch.zeros((), device=others[0].device)
        """A tensor, so that it can change between replays of a CUDA graph."""
        self._adamw = torch.optim.AdamW(
            others,
            self.learning_rate,
            betas=(0.9, 0.98),
            weight_decay=0,
            fused=True,
            capturable=self.learning_rate.is_cuda,
        )

    @torch.no_grad()
    def step(self) -> None:
        self._adamw.step()
        for group, momentum in zip(self._groups.values(), self._momenta, strict=True):
            gradients = torch.stack([parameter.grad for parameter in group])
            momentum.lerp_(gradients, 1 - MOMENTUM)
            matrices = gradients.lerp_(momentum, MOMENTUM).flatten(2)
            scale = UPDATE_RMS * math.sqrt(max(matrices.shape[1:]))
            updates = scale * orthogonalize(matrices).reshape(gradients.shape).float()
            updates = (updates + WEIGHT_DECAY * torch.stack(group)) * self.learning_rate
            torch._foreach_sub_(group, updates.unbind())
