"""The input of one decoding step, collected on the host."""

from dataclasses import dataclass, field

from chartlocal.engines.torch_engine.kv_cache import KVCache


@dataclass
class StepBatch:
    """A row is one input token. A chart's rows are consecutive and use its cache's last slots."""

    # Per chart
    caches: list[KVCache] = field(default_factory=list)
    row_counts: list[int] = field(default_factory=list)
    # Per row
    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    temperatures: list[float] = field(default_factory=list)
    # Per token to sample. All samples that share a row sample from its logits.
    sample_rows: list[int] = field(default_factory=list)
    uniform_variates: list[float] = field(default_factory=list)
