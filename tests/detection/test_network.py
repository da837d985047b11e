"""The shipped detector's maps line up with the image at any scale and padding."""

import cv2
import numpy as np
import pytest

from chartlocal.detection.learned.network import CLASS_NAMES, DetectorMaps, run_network

MARKER_CENTERS = np.array([(70, 130), (105, 95), (140, 110), (175, 55), (210, 70)])


def draw_scatter_plot():
    image = np.full((200, 260, 3), 255, np.uint8)
    cv2.rectangle(image, (40, 15), (245, 170), (0, 0, 0))
    for center in MARKER_CENTERS.tolist():
        cv2.circle(image, center, 4, (200, 30, 30), -1, cv2.LINE_AA)
    return image


@pytest.mark.parametrize(("scale", "padding"), [(0.8, 8), (1, 0), (1.37, 13)])
def test_marker_peaks_map_to_the_markers_centers(scale, padding):
    maps = run_network(draw_scatter_plot(), scale, padding)
    for expected in MARKER_CENTERS + 0.5:
        cells = np.rint(maps.to_cells(expected)) + np.argwhere(np.ones((7, 7))) - 3
        weights = maps.sample("marker", cells) ** 2
        actual = maps.to_image(np.average(cells, axis=0, weights=weights))
        assert actual == pytest.approx(expected, abs=0.75)


def test_class_outputs_are_distributions_over_their_names():
    maps = run_network(draw_scatter_plot(), 0.3)
    for name, class_names in CLASS_NAMES.items():
        assert len(maps[name]) == len(class_names)
        np.testing.assert_allclose(maps[name].sum(0), 1, atol=1e-4)


def test_image_that_shrinks_to_nothing_gives_empty_maps():
    maps = run_network(np.full((1, 300, 3), 255, np.uint8), 0.2)
    assert maps["marker"].max() < 0.3


def test_sample_clamps_cells_to_the_map():
    maps = DetectorMaps({"offset": np.arange(12.0).reshape(2, 2, 3)}, scale=1, padding=0)
    assert maps.sample("offset", [(-4, 0), (9, 9)]).tolist() == [[0, 6], [5, 11]]
