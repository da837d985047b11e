"""The generator's annotation matches its pixels, and the targets match the annotation."""

import numpy as np
import pytest

from chartlocal.measure import measure_elements
from training.elements import convert_annotation
from training.examples import make_example
from training.outputs import BINARY_MAPS, KEYPOINT_MAPS, SAMPLE_GROUPS, SOFT_MAPS
from training.samples import make_samples
from training.synthesis.annotation import Box, Rectangle, Whisker
from training.synthesis.canvas import Canvas
from training.synthesis.chart import CHART_KINDS
from training.synthesis.colors import BLACK, WHITE
from training.synthesis.figure import draw_figure
from training.synthesis.marks import draw_markers
from training.synthesis.sampling import seed_generators
from training.synthesis.styles import MarkerStyle
from training.synthesis.typography import TextStyle, list_fonts
from training.targets import CellGrid, make_keypoints, make_planes

GRID = CellGrid((60, 80), np.eye(2, 3))
TEXT = TextStyle(list_fonts()[0], 16, BLACK)
DOT = MarkerStyle("o", 10, BLACK, None)


@pytest.fixture
def canvas():
    seed_generators(0)
    return Canvas(160, 120, WHITE)


def get_samples(canvas, name):
    """Return the image positions and the targets of one group's valid samples."""
    ends = np.cumsum([group.sample_count for group in SAMPLE_GROUPS.values()])
    blocks = np.split(make_samples(canvas.annotation, GRID), ends[:-1])
    rows = blocks[list(SAMPLE_GROUPS).index(name)]
    rows = rows[rows[:, 2] > 0]
    assert len(rows)
    return 2 * rows[:, :2] + 1, rows[:, 3:]


@pytest.mark.parametrize("kind", [*CHART_KINDS, "pie"])
def test_each_kind_has_finite_targets_and_marks(kind):
    seed_generators(1)
    example = make_example(kind=kind)
    assert np.isfinite(example.samples).all()
    has_marker = (example.keypoints[:, 2] == KEYPOINT_MAPS.index("marker")).any()
    assert has_marker or example.planes[:3].any() or (example.planes[-1] > 1).any()


def test_non_chart_has_no_plot_area_or_keypoint():
    seed_generators(2)
    example = make_example(kind="none")
    assert not example.planes[-1].any()
    assert (example.keypoints[:, 2] == -1).all()


def test_equal_seeds_give_equal_examples():
    examples = []
    for _ in range(2):
        seed_generators(3)
        examples.append(make_example())
    np.testing.assert_equal(*examples)


def test_marker_keypoint_is_the_centroid_of_its_pixels(canvas):
    draw_markers(canvas, [np.array([40.3, 70.8])], DOT)
    ink = 255.0 - canvas.pixels[..., 0]
    centroid = (np.indices(ink.shape)[::-1] * ink).sum((1, 2)) / ink.sum() + 0.5
    x, y, kind = make_keypoints(canvas.annotation, GRID)[0]
    assert KEYPOINT_MAPS[int(kind)] == "marker"
    assert (2 * x + 1, 2 * y + 1) == pytest.approx(centroid, abs=0.05)


@pytest.mark.parametrize("angle", [0, 45, 90, -90])
def test_text_line_box_contains_its_pixels(canvas, angle):
    canvas.draw_text("Weighty", (80, 60), TEXT, angle=angle)
    (line,) = canvas.annotation.text_lines
    offsets = np.argwhere(canvas.pixels[..., 0] < 128)[:, ::-1] + 0.5 - line.center
    along, across = offsets @ line.direction, offsets @ (line.direction[::-1] * (-1, 1))
    assert np.ptp(along) == pytest.approx(line.length, abs=4)
    assert abs(across).max() <= line.height / 2 + 0.5


def test_wrapped_label_has_separate_masks(canvas):
    canvas.draw_text("first\nsecond", (80, 60), TEXT)
    mask = make_planes(canvas.annotation, GRID)[SOFT_MAPS.index("text")] > 127
    assert np.count_nonzero(np.diff(mask.any(1).astype(int)) == 1) == 2


def test_text_offsets_point_at_the_anchor(canvas):
    canvas.draw_text("first\nsecond", (80, 60), TEXT, role="x_tick_label", anchor=(75, 30))
    positions, targets = get_samples(canvas, "text")
    np.testing.assert_allclose(positions + 2 * targets[:, 4:] - (75, 30), 0, atol=1e-3)


def test_whisker_offsets_point_at_the_anchor(canvas):
    canvas.annotation.whiskers.append(Whisker((50.5, 20.2), (50.5, 90.9)))
    positions, targets = get_samples(canvas, "whisker")
    np.testing.assert_allclose(positions + 2 * targets[:, :2] - (50.5, 90.9), 0, atol=1e-3)


@pytest.mark.parametrize("box", [Box(20.4, 30.7, 61.2, 99.5), Box(20.1, 30.7, 21.3, 31.2)])
def test_rectangle_samples_lie_in_the_mask_and_give_its_edges(canvas, box):
    canvas.annotation.rectangles.append(Rectangle("bar_fill", box))
    positions, targets = get_samples(canvas, "rectangle")
    edges = np.tile(positions, 2) + 2 * targets[:, 1:5] * (-1, -1, 1, 1)
    np.testing.assert_allclose(edges - box, 0, atol=1e-3)
    mask = make_planes(canvas.annotation, GRID)[-1] & 1 << BINARY_MAPS.index("bar_fill")
    columns, rows = (positions // 2).astype(int).T
    assert mask[rows, columns].all()


def test_hidden_marker_does_not_supervise_the_embedding(canvas):
    draw_markers(canvas, [np.array([40.0, 70.0])], DOT, style_id=64)
    draw_markers(canvas, [np.array([41.0, 70.0])], DOT, style_id=65)
    _, targets = get_samples(canvas, "embedding")
    assert set(targets[:, 0]) == {65}


@pytest.mark.parametrize("kind", [*CHART_KINDS, "pie", "none"])
def test_exact_geometry_of_each_kind_can_be_measured(kind):
    seed_generators(4)
    elements = convert_annotation(draw_figure(kind)[0])
    measurement = measure_elements(elements)
    assert bool(measurement.data.series) == (kind != "none")


@pytest.mark.parametrize("seed", range(3))
def test_converted_wedges_cover_the_circle(seed):
    seed_generators(seed)
    wedges = convert_annotation(draw_figure("pie")[0]).wedges
    assert sum(wedge.end_degrees - wedge.start_degrees for wedge in wedges) == pytest.approx(360)
