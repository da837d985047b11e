"""Converts a checkpoint to the ONNX model that the package ships."""

import argparse
from pathlib import Path

from training.checkpoints import export_model, load_model

SHIPPED_MODEL_PATH = Path(__file__).parents[1] / "chartlocal/detection/learned/detector.onnx"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint_path", type=Path)
    parser.add_argument("--output", type=Path, default=SHIPPED_MODEL_PATH)
    arguments = parser.parse_args()
    export_model(load_model(arguments.checkpoint_path), arguments.output)


if __name__ == "__main__":
    main()
