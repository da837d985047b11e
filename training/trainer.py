"""One optimization step, and the moving average of the weights."""

import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from training.examples import Example
from training.losses import compute_losses, get_loss_weights, render_heat_maps
from training.model import ElementDetector
from training.optimizer import DetectorOptimizer

WARMUP_STEP_COUNT = 50
MAX_GRADIENT_NORM = 5.0
AVERAGING_INTERVAL, AVERAGING_DECAY = 8, 0.9
"""The moving average is updated every AVERAGING_INTERVAL steps."""
STEP_COUNT_BEFORE_CAPTURE = 3


class Trainer:
    def __init__(self, model: ElementDetector, device: torch.device, compiles: bool) -> None:
        self.model = model.to(device, memory_format=torch.channels_last)
        self.average = AveragedModel(
            model, multi_avg_fn=get_ema_multi_avg_fn(AVERAGING_DECAY), use_buffers=True
        )
        self.step_count = 0
        self._optimizer = DetectorOptimizer(model)
        self._loss_weights = get_loss_weights().to(device)
        self._compute_losses = torch.compile(compute_losses) if compiles else compute_losses
        self._graph: torch.cuda.CUDAGraph | None = None

    def capture_graph(self, batch: Example) -> None:
        """Record a step as a CUDA graph; launching its kernels takes longer than running them."""
        torch.cuda.synchronize()
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        with torch.cuda.stream(stream):
            for _ in range(STEP_COUNT_BEFORE_CAPTURE):
                self._update_model(batch)
        self.model.zero_grad()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            self._graph_losses = self._update_model(batch)
        self._graph, self._graph_batch = graph, batch

    def run_step(self, batch: Example, learning_rate: float) -> torch.Tensor:
        """Update the model on `batch`; return the losses in the order of LOSS_NAMES."""
        warmup = min(1, (self.step_count + 1) / WARMUP_STEP_COUNT)
        self._optimizer.learning_rate.fill_(learning_rate * warmup)
        if self._graph is None:
            losses = self._update_model(batch)
        else:
            for destination, source in zip(self._graph_batch, batch, strict=True):
                destination.copy_(source)
            self._graph.replay()
            losses = self._graph_losses.clone()
        if self.step_count % AVERAGING_INTERVAL == 0:
            self.average.update_parameters(self.model)
        self.step_count += 1
        return losses

    def _update_model(self, batch: Example) -> torch.Tensor:
        self.model.zero_grad()
        heat_maps = render_heat_maps(batch.keypoints, *batch.planes.shape[2:])
        losses = self._compute_losses(
            self.model, batch.image, batch.planes, heat_maps, batch.samples
        )
        (losses * self._loss_weights).sum().backward()
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), MAX_GRADIENT_NORM)
        self._optimizer.step()
        return losses.detach()
