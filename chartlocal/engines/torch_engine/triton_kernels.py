# mypy: disable-error-code="import-untyped,no-untyped-def,untyped-decorator"
"""Triton kernels over the KV caches of a whole batch.

Each chart's cache is a separate allocation. The kernels find it through a *chart table* of int64
with one row per chart, so their launch arguments don't depend on the batch and a CUDA graph can
replay them. The grid is (heads, charts); an unused table row has a row count of 0.
"""

import triton
import triton.language as tl

# The chart table's columns. From ADDRESSES on: each self-attention layer, then each cross layer.
FIRST_ROW = tl.constexpr(0)
ROW_COUNT = tl.constexpr(1)
LENGTH = tl.constexpr(2)
CAPACITY = tl.constexpr(3)
CROSS_LENGTH = tl.constexpr(4)
TAGS_ADDRESS = tl.constexpr(5)
ADDRESSES = tl.constexpr(6)

MASKED_SCORE = tl.constexpr(-1e30)
"""Finite, so that a fully masked tile gives no NaN. The first visible slot rescales it away."""


@triton.jit(do_not_specialize=["address_column"])
def store_keys_values(
    keys,
    values,
    table,
    table_stride,
    address_column,
    key_row_stride,
    key_head_stride,
    value_row_stride,
    value_head_stride,
    KV_HEAD_COUNT: tl.constexpr,
    HEAD_SIZE: tl.constexpr,
    HEAD_BLOCK: tl.constexpr,
    ROW_BLOCK: tl.constexpr,
):
    """Copy each chart's rows of `keys` and `values` to the last slots of its cache."""
    head = tl.program_id(0)
    chart = table + tl.program_id(1) * table_stride
    row_count = tl.load(chart + ROW_COUNT)
    capacity = tl.load(chart + CAPACITY)
    cache = tl.load(chart + address_column).to(tl.pointer_type(keys.dtype.element_ty))
    offsets = tl.arange(0, ROW_BLOCK)[:, None]
    dims = tl.arange(0, HEAD_BLOCK)[None, :]
    mask = (offsets < row_count) & (dims < HEAD_SIZE)
    rows = tl.load(chart + FIRST_ROW) + offsets
    slots = tl.load(chart + LENGTH) - row_count + offsets
    targets = cache + (head * capacity + slots) * HEAD_SIZE + dims
    key = tl.load(keys + rows * key_row_stride + head * key_head_stride + dims, mask)
    value = tl.load(values + rows * value_row_stride + head * value_head_stride + dims, mask)
    tl.store(targets, key, mask)
    tl.store(targets + KV_HEAD_COUNT * capacity * HEAD_SIZE, value, mask)


@triton.jit(do_not_specialize=["address_column"])
def attend_to_cache(
    queries,
    output,
    position_bias,
    table,
    table_stride,
    address_column,
    query_row_stride,
    query_head_stride,
    scale,
    HEAD_COUNT: tl.constexpr,
    KV_HEAD_COUNT: tl.constexpr,
    HEAD_SIZE: tl.constexpr,
    HEAD_BLOCK: tl.constexpr,
    ROW_BLOCK: tl.constexpr,
    SLOT_BLOCK: tl.constexpr,
    BIAS_WIDTH: tl.constexpr,
    IS_CROSS: tl.constexpr,
):
    """FlashAttention of one chart's rows over its cache, which is read once for all of them.

    Self-attention is masked by the slots' tags. `position_bias` is [heads, BIAS_WIDTH], and is
    ignored if BIAS_WIDTH is 0. Scores and the online softmax are in fp32.
    """
    head = tl.program_id(0)
    chart = table + tl.program_id(1) * table_stride
    row_count = tl.load(chart + ROW_COUNT).to(tl.int32)
    if row_count == 0:
        return
    length = tl.load(chart + (CROSS_LENGTH if IS_CROSS else LENGTH)).to(tl.int32)
    capacity = tl.load(chart + (CROSS_LENGTH if IS_CROSS else CAPACITY))
    cache = tl.load(chart + address_column).to(tl.pointer_type(queries.dtype.element_ty))
    cache = tl.multiple_of(cache, 16)
    keys = cache + head // (HEAD_COUNT // KV_HEAD_COUNT) * capacity * HEAD_SIZE
    values = keys + KV_HEAD_COUNT * capacity * HEAD_SIZE

    offsets = tl.arange(0, ROW_BLOCK)
    dims = tl.arange(0, HEAD_BLOCK)[None, :]
    rows = (tl.load(chart + FIRST_ROW) + offsets)[:, None]
    row_mask = (offsets[:, None] < row_count) & (dims < HEAD_SIZE)
    query = tl.load(
        queries + rows * query_row_stride + head * query_head_stride + dims, row_mask, 0
    )
    tags = tl.load(chart + TAGS_ADDRESS).to(tl.pointer_type(tl.int64))
    if not IS_CROSS:
        row_tags = tl.load(tags + length - row_count + offsets, offsets < row_count, 0)
        row_samples = row_tags.to(tl.int32)[:, None]
        row_depths = (row_tags >> 32).to(tl.int32)[:, None]

    maximum = tl.full([ROW_BLOCK], MASKED_SCORE, tl.float32)
    total = tl.zeros([ROW_BLOCK], tl.float32)
    accumulator = tl.zeros([ROW_BLOCK, HEAD_BLOCK], tl.float32)
    for start in range(0, length, SLOT_BLOCK):
        slots = start + tl.arange(0, SLOT_BLOCK)
        tile = slots[:, None] * HEAD_SIZE + dims
        tile_mask = (slots[:, None] < length) & (dims < HEAD_SIZE)
        key = tl.load(keys + tile, tile_mask, 0)
        scores = tl.dot(query, tl.trans(key), input_precision="ieee") * scale
        if IS_CROSS:
            is_visible = slots[None, :] < length
        else:
            slot_tags = tl.load(tags + slots, slots < length, 0)
            distances = row_depths - (slot_tags >> 32).to(tl.int32)[None, :]
            is_visible = ((row_samples & slot_tags.to(tl.int32)[None, :]) != 0) & (distances >= 0)
            if BIAS_WIDTH > 0:
                columns = tl.minimum(distances, BIAS_WIDTH - 1)
                bias = tl.load(position_bias + head * BIAS_WIDTH + columns, is_visible, 0)
                scores += bias.to(tl.float32)
        scores = tl.where(is_visible, scores, MASKED_SCORE)
        new_maximum = tl.maximum(maximum, tl.max(scores, 1))
        rescale = tl.exp(maximum - new_maximum)
        weights = tl.exp(scores - new_maximum[:, None])
        total = total * rescale + tl.sum(weights, 1)
        value = tl.load(values + tile, tile_mask, 0)
        accumulator *= rescale[:, None]
        accumulator = tl.dot(weights.to(value.dtype), value, accumulator, input_precision="ieee")
        maximum = new_maximum
    result = (accumulator / total[:, None]).to(output.dtype.element_ty)
    tl.store(output + (rows * HEAD_COUNT + head) * HEAD_SIZE + dims, result, row_mask)
