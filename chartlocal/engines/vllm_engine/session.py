"""Translating generation requests to vLLM requests, and vLLM's tokens to samples."""

import itertools
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from chartlocal.engines.interface import SamplingParams
from chartlocal.engines.resources import measure_resource_usage
from chartlocal.engines.sequence import SequenceState
from chartlocal.engines.vllm_engine.messages import (
    GenerationRequest,
    GenerationResponse,
    HostConfig,
)
from chartlocal.engines.vllm_engine.startup import start_vllm
from chartlocal.models.family import ReliabilityCheck
from chartlocal.models.placement import count_weight_bytes
from chartlocal.models.quantize import import_bitsandbytes
from chartlocal.models.registry import open_family


@dataclass
class ChartState:
    prompt: Any
    reliability_check: ReliabilityCheck | None
    sequences: list[SequenceState] = field(default_factory=list)
    """One per requested sample of the current `GenerationRequest`."""


@dataclass(frozen=True)
class RunningRequest:
    """One vLLM request: the `n` samples of a chart that have the same temperature."""

    chart_id: int
    sequences: list[SequenceState]
    internal_id: str


class Session:
    def __init__(self, config: HostConfig) -> None:
        import_bitsandbytes()  # before vLLM's plugin imports it with kernel downloads enabled
        self.family = open_family(config.model_directory, config.settings)
        self.max_tokens = config.settings.max_tokens
        self.model_spec = self.family.load_vllm_spec(config.placement)
        self.vllm = start_vllm(config, self.family, self.model_spec)
        self.max_sequence_count: int = self.vllm.vllm_config.scheduler_config.max_num_seqs
        self.total_weight_bytes = self.model_spec.external_weight_bytes + sum(
            self.vllm.apply_model(count_weight_bytes)
        )
        self.charts: dict[int, ChartState] = {}
        self.waiting_requests: deque[GenerationRequest] = deque()
        self.running_requests: dict[str, RunningRequest] = {}
        self.request_ids = map(str, itertools.count())
        self.encoded_image_count = 0

    @property
    def is_idle(self) -> bool:
        return not (self.waiting_requests or self.running_requests)

    def add_request(self, request: GenerationRequest) -> None:
        if not request.params:
            self.charts.pop(request.chart_id, None)
        elif request.image:
            self.waiting_requests.append(request)
        else:  # further samples go first, while the chart's prefix is still cached
            self.waiting_requests.appendleft(request)

    def step(self) -> list[GenerationResponse]:
        """Admit a waiting request if the batch has capacity, and run one engine step.

        One admission per step keeps a burst of image encodings from stalling running requests.
        """
        responses = []
        if self.waiting_requests and self._count_running_sequences() < self.max_sequence_count:
            responses += self._admit(self.waiting_requests.popleft())
        for output in self.vllm.step() if self.running_requests else []:
            responses += self._process_output(output)
        return responses

    def _count_running_sequences(self) -> int:
        requests = self.running_requests.values()
        return sum(
            not sequence.finish_reason for request in requests for sequence in request.sequences
        )

    def _admit(self, request: GenerationRequest) -> list[GenerationResponse]:
        """Submit `request` to vLLM. Returns an error response if vLLM rejects it."""
        from vllm.exceptions import VLLMValidationError

        try:
            if request.image:
                prompt, reliability_check = self.model_spec.build_prompt(request.image)
                rendered_prompt = self.vllm.renderer.render_cmpl([prompt])[0]
                self.charts[request.chart_id] = ChartState(rendered_prompt, reliability_check)
                self.encoded_image_count += 1
            self.charts[request.chart_id].sequences = []
            for _, group in itertools.groupby(request.params, lambda params: params.temperature):
                self._submit(request.chart_id, [*group])
        except (ValueError, VLLMValidationError) as error:
            return [GenerationResponse(request.chart_id, [], str(error), self._get_statistics())]
        return []

    def _submit(self, chart_id: int, group: list[SamplingParams]) -> None:
        """Add one vLLM request for `group`, which has one temperature and consecutive seeds."""
        from vllm import sampling_params

        chart = self.charts[chart_id]
        # vLLM rejects n > 1 at temperature 0, where all samples are equal.
        count = len(group) if group[0].temperature else 1
        sequences = [
            SequenceState(self.family, self.max_tokens, chart.reliability_check)
            for _ in range(count)
        ]
        chart.sequences += sequences * (len(group) // count)
        vllm_params = sampling_params.SamplingParams(
            n=count,
            temperature=group[0].temperature,
            seed=group[0].seed,  # child i gets seed + i
            max_tokens=self.max_tokens,
            stop_token_ids=list(self.family.stop_tokens),
            ignore_eos=True,
            detokenize=False,
            output_kind=sampling_params.RequestOutputKind.DELTA,
        )
        request_id = next(self.request_ids)
        internal_id = self.vllm.add_request(request_id, chart.prompt, vllm_params)
        self.running_requests[request_id] = RunningRequest(chart_id, sequences, internal_id)

    def _process_output(self, output: Any) -> list[GenerationResponse]:
        """Append the new tokens in `output`. Returns a response if they complete their chart."""
        request = self.running_requests.get(output.request_id)
        if request is None:  # aborted
            return []
        for completion in output.outputs:
            self._append_tokens(request, completion)
        if not all(sequence.finish_reason for sequence in request.sequences):
            return []
        del self.running_requests[output.request_id]
        self.vllm.abort_request([request.internal_id], internal=True)
        if any(other.chart_id == request.chart_id for other in self.running_requests.values()):
            return []
        samples = [sequence.to_sample() for sequence in self.charts[request.chart_id].sequences]
        return [GenerationResponse(request.chart_id, samples, None, self._get_statistics())]

    def _append_tokens(self, request: RunningRequest, completion: Any) -> None:
        sequence = request.sequences[completion.index]
        for token in completion.token_ids:
            sequence.append_token(token)
        if completion.finish_reason == "error":
            raise RuntimeError("a request failed inside vLLM")
        if completion.finished():
            sequence.finish_reason = sequence.finish_reason or "length"
        elif sequence.finish_reason and len(request.sequences) > 1:  # repetition was detected
            self.vllm.abort_request([f"{completion.index}_{request.internal_id}"], internal=True)

    def _get_statistics(self) -> dict[str, Any]:
        counters = {metric.name: getattr(metric, "value", 0) for metric in self.vllm.get_metrics()}
        hits, queries = (counters[f"vllm:prefix_cache_{name}"] for name in ("hits", "queries"))
        return {
            "images_encoded": self.encoded_image_count,
            "prefix_tokens_queried": queries,
            "prefix_tokens_hit": hits,
            "prefix_hit_rate": hits / queries if queries else None,
            "resources": measure_resource_usage(self.total_weight_bytes),
        }
