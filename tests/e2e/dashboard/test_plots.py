"""`pawl run --visualize`, read back as XML."""

import json
import re
from xml.etree import ElementTree

import pytest

SVG = "{http://www.w3.org/2000/svg}"


def case(name="softmax", status="ok", metrics=None, **params):
    units = {"bandwidth": "GB/s", "bandwidth_share": "ratio", "time": "us"}
    values = {name: {"unit": units[name], "value": value} for name, value in (metrics or {}).items()}
    return {"name": name, "params": params, "status": status, "metrics": values}


def moving(bandwidth, limit=40):
    return {"time": 1000 / bandwidth, "bandwidth": bandwidth, "bandwidth_share": bandwidth / limit}


class Plot:
    def __init__(self, file):
        self.root = ElementTree.parse(file).getroot()
        self.texts = [text.text for text in self.root.iter(f"{SVG}text")]
        self.panels = self.root.findall(f"{SVG}g")
        assert not re.search(r"\b(nan|inf)\b", file.read_text())

    def points(self, panel=0):
        """Each marker's x, y and outline, by its tooltip."""
        found = {}
        for path in self.panels[panel].iter(f"{SVG}path"):
            if (tip := path.find(f"{SVG}title")) is not None:
                x, y, outline = re.fullmatch(r"M(\S+) ([^m]+)(.*)", path.get("d")).groups()
                found[tip.text] = (float(x), float(y), outline)
        return found


@pytest.fixture
def visualize(pawl, tmp_path):
    def run(results, *arguments, status=0):
        (tmp_path / "pawl.yml").write_text("benchmarks: [{command: cat given.json}]")
        (tmp_path / "given.json").write_text(json.dumps({"pawl": 1, "results": results}))
        done = pawl("run", "--no-store", "--visualize", *arguments, status=status)
        return {file.stem: Plot(file) for file in (tmp_path / ".pawl" / "plots").glob("*.svg")}, done.stderr

    return run


def test_bandwidth_is_drawn_to_scale_under_the_limit_with_a_panel_for_each_dtype(visualize):
    results = [
        case(dtype=dtype, shape=shape, metrics=moving(value * factor), **backend)
        for dtype in ("bf16", "fp32")
        for backend, factor in (({}, 1), ({"backend": "naive"}, 0.5))
        for shape, value in (("128x128", 20), ("32x32", 10))
    ]
    plot = visualize(results)[0]["softmax"]
    assert {"dtype=bf16", "dtype=fp32", "default", "backend=naive", "limit 40.0 GB/s"} <= set(plot.texts)
    assert len(plot.panels) == 2
    points = plot.points()
    small = points["default, shape=32x32: 10.0 GB/s, 25% of the limit"]
    large = points["default, shape=128x128: 20.0 GB/s, 50% of the limit"]
    naive = points["backend=naive, shape=128x128: 10.0 GB/s, 25% of the limit"]
    assert small[0] < large[0] == pytest.approx(naive[0], abs=10)
    assert naive[1] == small[1] > large[1]
    assert small[2] == large[2] != naive[2]
    (limit,) = plot.panels[0].findall(f"{SVG}path[@stroke-dasharray='12 5']")
    height = float(re.fullmatch(r"M0 (.*)H.*", limit.get("d"))[1])
    assert large[1] - height == pytest.approx(2 * (small[1] - large[1]), abs=0.3)


def test_time_is_on_a_log_scale_against_a_numeric_parameter(visualize):
    plot = visualize([case(n=n, seed=1, metrics={"time": n}) for n in (1000, 10, 100)])[0]["softmax"]
    assert plot.texts[0].startswith("softmax: time by n")
    low, middle, high = (y for _, y, _ in sorted(plot.points().values()))
    assert low - middle == pytest.approx(middle - high, abs=0.2)
    assert low > middle


def test_no_two_lines_of_a_panel_share_a_marker(visualize):
    results = [case(recipe=f"r{i}", shape="8x8", metrics={"time": 1 + i}) for i in range(15)]
    plot = visualize(results)[0]["softmax"]
    outlines = [{point[2] for point in plot.points(i).values()} for i in range(len(plot.panels))]
    assert [len(own) for own in outlines] == [6, 6, 3]


def test_a_wrong_kernel_has_no_point_and_no_stale_plot(visualize):
    right, wrong = (
        case(shape="8", metrics=moving(5, limit=50)),
        case(shape="9", status="inaccurate", metrics=moving(50)),
    )
    plot = visualize([right, wrong], status=1)[0]["softmax"]
    assert list(plot.points()) == ["shape=8: 5.00 GB/s, 10% of the limit"]
    assert "Cases not shown: 1 inaccurate." in plot.texts
    plots, messages = visualize([wrong, case("plain", metrics={"time": 1})], status=1)
    assert plots == {}
    assert "warning: no plot of plain, softmax" in messages


def test_names_stay_text_and_in_the_folder(visualize):
    names = ["../../up", "a/b", "a_b", "a b", "-rf", "..", "<script>&'\"\x1b\uffff", "漢" * 300]
    results = [
        case(name, shape=shape, backend=f"{name}{i}", metrics={"time": value})
        for name in names
        for i, (shape, value) in enumerate([(name, 1e-20), ("1e308x1e308x0", 1e20), ("2", 1e300)])
    ]
    plots, _ = visualize(results)
    assert len(plots) == len(names)
    for stem, plot in plots.items():
        assert re.fullmatch(r"\w[\w.-]{,90}", stem, re.ASCII)
        tags = {element.tag.removeprefix(SVG) for element in plot.root.iter()}
        assert tags == {"svg", "title", "rect", "g", "text", "path"}
    assert any(plot.texts[0].startswith("<script>&'\"") for plot in plots.values())


def test_the_folder_can_be_chosen_and_is_checked_before_measuring(pawl, visualize, tmp_path):
    results = [case(shape="8", metrics=moving(5))]
    _, messages = visualize(results, "--plot-dir", "pawl.yml/plots", status=2)
    assert "cannot make the folder" in messages
    assert not (tmp_path / ".pawl" / "results").exists()
    assert "--visualize" in pawl("run", "--plot-dir", "plots", status=2).stderr
    visualize(results, "--plot-dir", "my plots")
    assert Plot(tmp_path / "my plots" / "softmax.svg").points()
