"""Scores weights on seeded synthetic figures: the F1 of each map and the loss of each attribute."""

import argparse
from pathlib import Path

import torch
from torch.nn import functional

from training.checkpoints import load_model
from training.examples import INPUT_SIZE, make_example
from training.export import SHIPPED_MODEL_PATH
from training.losses import compute_attribute_losses, make_map_targets, render_heat_maps
from training.model import ElementDetector
from training.outputs import ATTRIBUTES, MAPS
from training.synthesis.sampling import seed_generators

PREDICTION_THRESHOLD, TARGET_THRESHOLD = 0.35, 0.5


def _count_matches(mask: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    """Return, per map, the cells of `mask` within one cell of `other`, and all of its cells."""
    is_near = functional.max_pool2d(other.float(), 3, 1, 1) > 0
    return torch.stack([(mask & is_near).sum((0, 2, 3)), mask.sum((0, 2, 3))])


@torch.inference_mode()
def score_model(
    model: ElementDetector, figure_count: int, input_size: tuple[int, int] = INPUT_SIZE
) -> dict[str, float]:
    """Return each map's F1 (NaN if no figure has it) and each attribute's loss."""
    counts, attributes, samples = torch.zeros(2, 2, len(MAPS)), [], []
    model = model.eval().to(memory_format=torch.channels_last)
    for seed in range(figure_count):
        seed_generators(seed)
        batch = torch.utils.data.default_collate([make_example(input_size)])
        image = batch.image.permute(0, 3, 1, 2) / 255
        logits, encoded = model(image, batch.samples[..., :2].long())
        heat_maps = render_heat_maps(batch.keypoints, *logits.shape[2:])
        expected = make_map_targets(heat_maps, batch.planes) > TARGET_THRESHOLD
        actual = logits.sigmoid() > PREDICTION_THRESHOLD
        counts += torch.stack([_count_matches(actual, expected), _count_matches(expected, actual)])
        attributes.append(encoded)
        samples.append(batch.samples)
    precision, recall = counts[0, 0] / counts[0, 1].clamp_min(1), counts[1, 0] / counts[1, 1]
    f1_scores = 2 * precision * recall / (precision + recall).clamp_min(1e-9)
    losses = compute_attribute_losses(torch.cat(attributes), torch.cat(samples))
    names = [*MAPS, *(attribute.name for attribute in ATTRIBUTES)]
    return dict(zip(names, torch.cat([f1_scores, losses]).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights_path", type=Path, nargs="?", default=SHIPPED_MODEL_PATH)
    parser.add_argument("--figures", type=int, default=100)
    arguments = parser.parse_args()
    for name, score in score_model(load_model(arguments.weights_path), arguments.figures).items():
        print(f"{name:20} {'F1' if name in MAPS else 'loss':4} {score:.3f}")


if __name__ == "__main__":
    main()
