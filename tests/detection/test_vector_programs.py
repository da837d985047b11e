"""Vector figures that R, gnuplot and Chromium draw from known data."""

import subprocess

import numpy as np
import plotly.graph_objects as go
import pytest
from plotly.offline import get_plotlyjs

from chartlocal.generate.browser import open_browser

from vector_charts import (
    BAR_PAIR,
    BARS,
    BOXES,
    CATEGORIES,
    CLOUD,
    CLOUD_X,
    CLOUD_Y,
    ERROR_BARS,
    ERRORS,
    HEIGHTS,
    LINES,
    NORTH,
    SAMPLES,
    SOUTH,
    WIDTHS,
    X,
    assert_series_equal,
    make_pair,
    make_series,
    measure_vector_file,
)

SCATTER_PAIR = make_pair("scatter")
R_LEGEND = 'legend("topright", c("North", "South"), {})'
R_CHARTS = {
    "lines": ('matplot(x, ys, "l");' + R_LEGEND.format("lty=1:2, col=1:2"), LINES),
    "broken_lines": ('matplot(x, ys, "b", pch=1:2);' + R_LEGEND.format("pch=1:2, col=1:2"), LINES),
    "symbols": (
        "matplot(x, ys, pch=c(8, 17), col=1);" + R_LEGEND.format("pch=c(8, 17)"),
        SCATTER_PAIR,
    ),
    "fit": ("plot(cloud_x, cloud_y); abline(lm(cloud_y ~ cloud_x)); grid()", CLOUD),
    "glyphs": (
        "plot(rep(cloud_x, 2), rep(cloud_y, 2))",
        [make_series("", "scatter", *np.tile((CLOUD_X, CLOUD_Y), 2))],
    ),
    "error_bars": (
        'plot(x, north, "o", ylim=range(north) + c(-7, 7));'
        "arrows(x, north - errors, x, north + errors, 0.05, 90, code=3)",
        ERROR_BARS,
    ),
    "bars": ("barplot(heights, names.arg=categories, horiz=TRUE, las=1)", BARS),
    "grouped": ("barplot(bars, names.arg=categories, beside=TRUE, legend.text=TRUE)", BAR_PAIR),
    "stacked": ("barplot(bars, names.arg=categories, legend.text=TRUE)", BAR_PAIR),
    "boxes": ("boxplot(matrix(samples, ncol=4), names=categories)", BOXES),
}
GNUPLOT_CHARTS = {
    "lines": ("set grid; plot $xy u 1:2 w l t 'North', '' u 1:3 w l t 'South'", LINES),
    "linespoints": ("plot $xy u 1:2 w lp pt 9 t 'North', '' u 1:3 w lp pt 4 t 'South'", LINES),
    "points": ("set key outside; plot $xy u 1:2 t 'North', '' u 1:3 t 'South'", SCATTER_PAIR),
    "cloud": ("unset key; plot $cloud pt 7", CLOUD),
    "error_bars": ("unset key; set xrange [0:13]; plot $xy u 1:2:4 w yerrorlines pt 7", ERROR_BARS),
    "grouped": (
        "set style data histograms; set style fill solid border -1; set yrange [0:60];"
        "plot $bars u 2:xtic(1) t 'North', '' u 3 t 'South'",
        BAR_PAIR,
    ),
}
PLOTLY_LINES = [go.Scatter(x=X, y=y, name=name) for name, y in (("North", NORTH), ("South", SOUTH))]
PLOTLY_BARS = [
    go.Bar(x=CATEGORIES, y=y, name=name) for name, y in (("North", HEIGHTS), ("South", WIDTHS))
]
PLOTLY_CHARTS = {
    "lines": (go.Figure(PLOTLY_LINES), LINES),
    "splines": (go.Figure(PLOTLY_LINES).update_traces(mode="lines", line_shape="spline"), LINES),
    "cloud": (go.Figure(go.Scatter(x=CLOUD_X, y=CLOUD_Y, mode="markers")), CLOUD),
    "error_bars": (go.Figure(go.Scatter(x=X, y=NORTH, error_y={"array": ERRORS})), ERROR_BARS),
    "grouped": (go.Figure(PLOTLY_BARS, {"template": "simple_white"}), BAR_PAIR),
    "stacked": (go.Figure(PLOTLY_BARS, {"barmode": "stack"}), BAR_PAIR),
    "donut": (
        go.Figure(go.Pie(labels=CATEGORIES, values=WIDTHS, hole=0.4, textinfo="none")),
        [make_series("", "pie", CATEGORIES, 100 * WIDTHS / WIDTHS.sum())],
    ),
}


@pytest.fixture(scope="module")
def r_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("r")
    variables = {
        "x": X,
        "north": NORTH,
        "south": SOUTH,
        "errors": ERRORS,
        "cloud_x": CLOUD_X,
        "cloud_y": CLOUD_Y,
        "heights": HEIGHTS,
        "widths": WIDTHS,
        "categories": CATEGORIES,
        "samples": SAMPLES,
    }
    lines = [f"{name} <- c{(*np.ravel(data).tolist(),)}" for name, data in variables.items()]
    lines.append("ys <- cbind(north, south); bars <- rbind(North=heights, South=widths)")
    for name, (code, _) in R_CHARTS.items():
        lines.append(f'pdf("{name}.pdf", 6, 4.5, useDingbats=TRUE); {code}; dev.off()')
    (directory / "charts.R").write_text("\n".join(lines))
    subprocess.run(["Rscript", "charts.R"], cwd=directory, check=True, capture_output=True)
    return directory


@pytest.fixture(scope="module")
def gnuplot_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("gnuplot")
    blocks = {
        "xy": (X, NORTH, SOUTH, ERRORS),
        "cloud": (CLOUD_X, CLOUD_Y),
        "bars": (CATEGORIES, HEIGHTS, WIDTHS),
    }
    lines = []
    for name, columns in blocks.items():
        rows = (" ".join(map(str, row)) for row in zip(*columns, strict=True))
        lines += [f"${name} << END", *rows, "END"]
    for name, (code, _) in GNUPLOT_CHARTS.items():
        for terminal, suffix in (("pdfcairo", "pdf"), ("svg", "svg")):
            lines.append(f"reset; set terminal {terminal}; set output '{name}.{suffix}'; {code}")
    subprocess.run(["gnuplot"], input="\n".join(lines), text=True, cwd=directory, check=True)
    return directory


@pytest.fixture(scope="module")
def chromium_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("chromium")
    with open_browser() as browser:
        page = browser.chromium.new_page()
        page.set_content('<body style="margin: 0"><div id="chart"></div></body>')
        page.add_script_tag(content=get_plotlyjs())
        for name, (figure, _) in PLOTLY_CHARTS.items():
            figure.update_layout(width=640, height=440)
            page.evaluate("json => Plotly.newPlot('chart', JSON.parse(json))", figure.to_json())
            page.pdf(
                path=directory / f"{name}.pdf", width="640px", height="450px", print_background=True
            )
    return directory


@pytest.mark.parametrize("name", R_CHARTS)
def test_r_figure_gives_the_plotted_values(name, r_directory):
    assert_series_equal(measure_vector_file(r_directory / f"{name}.pdf"), R_CHARTS[name][1])


@pytest.mark.parametrize("suffix", ["pdf", "svg"])
@pytest.mark.parametrize("name", GNUPLOT_CHARTS)
def test_gnuplot_figure_gives_the_plotted_values(name, suffix, gnuplot_directory):
    measurement = measure_vector_file(gnuplot_directory / f"{name}.{suffix}")
    assert_series_equal(measurement, GNUPLOT_CHARTS[name][1])


@pytest.mark.parametrize("name", PLOTLY_CHARTS)
def test_chromium_figure_gives_the_plotted_values(name, chromium_directory):
    measurement = measure_vector_file(chromium_directory / f"{name}.pdf")
    assert_series_equal(measurement, PLOTLY_CHARTS[name][1])
