"""Print the seconds that commit 85a527b's warm torch engine takes. `speed.py` runs this.

Arguments: model directory, device, precision, K, max tokens, max patches, then the charts.
"""

import sys
import time
from pathlib import Path

import torch
from PIL import Image

from chartlocal.engines.interface import Draw
from chartlocal.engines.torch_engine.engine import TorchEngine
from chartlocal.models.deplot import DePlot
from chartlocal.models.placement import Placement
from chartlocal.settings import Settings


class BaselineJob:
    """That commit's `Job` protocol."""

    def __init__(self, path: str, params: list[Draw]) -> None:
        self.path, self.params = path, params

    def image(self):
        return Image.open(self.path).convert("RGB")

    def next_draws(self):
        return self.params

    def add(self, samples) -> None:
        self.params = []

    def fail(self, message: str) -> None:
        raise RuntimeError(message)


def main() -> None:
    directory, device, precision, k, max_tokens, max_patches, *paths = sys.argv[1:]
    settings = Settings.of(max_patches=int(max_patches))
    placement = Placement(torch.device(device), precision)
    engine = TorchEngine(DePlot(Path(directory), settings), placement, int(max_tokens))
    params = [Draw(settings.temperature if seed else 0.0, seed) for seed in range(int(k))]
    list(engine.run([BaselineJob(paths[0], params)]))
    started_at = time.perf_counter()
    list(engine.run(BaselineJob(path, params) for path in paths))
    print(time.perf_counter() - started_at)


if __name__ == "__main__":
    main()
