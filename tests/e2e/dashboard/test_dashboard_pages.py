"""The dashboard in headless Chromium, from a file and from `pawl serve`."""

import json
import re
import subprocess
from types import SimpleNamespace

import pytest
from browser import DRIVER, NARROW, Page, chromium
from dashboard_history import CPU, HOSTILE_NAME, HOSTILE_SUBJECT, OTHER_CPU, SHAPES, fill_store, get, serving
from selenium.webdriver import Keys
from support import PAWL, Repository, clean_environment

pytestmark = pytest.mark.skipif(not DRIVER, reason="chromedriver is not on the PATH")

COMMITS = 40
SLOWED = f"q=softmax_forward+bf16+native+=4096x4096&metric=time&hardware={CPU}"
# The share of a canvas that is not transparent.
INK = """
return [...document.querySelectorAll("canvas")].map((canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let inked = 0;
  for (let alpha = 3; alpha < data.length; alpha += 4) inked += data[alpha] > 0;
  return (4 * inked) / data.length;
});
"""


@pytest.fixture(scope="module")
def driver():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """One store behind both sites, and the static site that it gave while it was empty."""
    folder, sites = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("sites")
    environment = clean_environment(folder, tmp_path_factory.mktemp("cache"))
    repository = Repository(folder, environment)
    repository.git("init", "--quiet", "--initial-branch", "main")

    def pawl(*arguments):
        subprocess.run([PAWL, *arguments], cwd=folder, env=environment, check=True, timeout=300)

    pawl("db", "start")
    try:
        pawl("dashboard", sites / "empty")
        history = fill_store(pawl, repository, COMMITS)
        pawl("dashboard", sites / "full")
        with serving(folder, environment) as url:
            urls = {"live": url, "file": (sites / "full" / "index.html").as_uri()}
            yield SimpleNamespace(history=history, urls=urls, empty=(sites / "empty" / "index.html").as_uri())
    finally:
        pawl("db", "stop")


@pytest.fixture(params=["file", "live"])
def page(request, driver, project):
    return Page(driver, project.urls[request.param])


@pytest.fixture
def static(driver, project):
    """For what does not depend on where the data comes from."""
    return Page(driver, project.urls["file"])


@pytest.fixture
def commits(project):
    return project.history.commits


def open_slowed_series(page):
    page.open(f"series?{SLOWED}")
    assert len(page.texts("tbody tr")) == 1
    page.follow("softmax_forward")


def drawn_values(page, canvas="#timeline"):
    return page.chart(canvas, "chart.data.datasets.map(({ data }) => data.map(({ y }) => y))")


def test_an_alert_leads_from_the_overview_to_its_commit(page, project, commits):
    slower = project.history.slower
    page.open()
    assert page.text("h1") == "main has failing benchmarks"
    assert page.text("#remarks tbody").startswith(f"failing cross_entropy {CPU} timeout")
    assert "Check every input of softmax" in page.text("#alerts h3")
    assert re.search(r"improved rmsnorm_forward .* −\d\d\.\d% better", page.text("#moves tbody tr"))
    assert [len(line) for line in drawn_values(page, "#suite-0")] == [COMMITS, COMMITS]
    page.click("#alerts button")
    assert len(page.texts("#alerts tbody tr")) == 5

    page.follow("softmax_forward", "#alerts")
    assert page.text("h1") == "softmax_forward · time"
    assert {"95% of the noise", "change point", "alert"} <= set(page.texts(".legend > span"))
    page.point_at("#timeline", slower)
    assert "Check every input of softmax" in page.text("#picked")
    commit_page = f"https://github.example.invalid/acme/kernels/commit/{commits[slower]}"
    assert page.find("#picked a.button[rel]").get_attribute("href") == commit_page

    page.follow("Compare with previous")
    assert page.text(".banner h2") == "5 regressed"
    assert page.text("#detail h2") == "softmax_forward"
    base, head = page.chart(
        "#samples canvas", "chart.data.datasets.map(({ data }) => data.map(({ x }) => x))"
    )
    assert len(base) == len(head) == 12
    assert max(base) < min(head)
    page.follow("dispatch", "#verdicts")
    assert re.fullmatch(r"check op.cpp:12 \S+ 820 \+820", page.text("#costs tbody tr"))


def test_a_series_zooms_and_overlays_and_its_address_keeps_that(page, commits):
    open_slowed_series(page)
    page.point_at("#timeline", 10, 30)
    assert page.settings == {"from": commits[10][:12], "to": commits[30][:12]}
    assert set(page.texts("label.check")) == {OTHER_CPU, "backend=torch", f"backend=torch, {OTHER_CPU}"}
    page.click("label.check input")
    page.follow("Log")
    zoomed = drawn_values(page)
    assert [len(line) for line in zoomed] == [21, 21]
    page.reload()
    assert drawn_values(page) == zoomed
    assert page.chart("#timeline", "chart.scales.y.type") == "logarithmic"
    page.click("#zoom-all")
    assert page.script("return Object.keys(Chart.instances).length") == len(page.texts("canvas"))
    assert len(drawn_values(page)[0]) == COMMITS
    page.back()
    assert drawn_values(page) == zoomed


def test_any_two_commits_compare(page, project, commits):
    page.open("compare")
    assert page.find("#set-head").get_attribute("value") == commits[-1][:12]
    base, head = commits[project.history.faster - 3], commits[project.history.faster + 2]
    page.choose("#set-head", head[:12])
    page.choose("#set-base", base[:12])
    is_static = page.url.startswith("file:")
    assert page.text(".banner h2").startswith("Values without a verdict" if is_static else "8 improved")
    assert (f"pawl compare {base[:7]} {head[:7]}" in page.text()) == is_static
    page.click("#swap")
    if is_static:
        page.choose("#set-metric", "time")
        assert re.match(r"not judged rmsnorm_forward .* \+\d\d\.\d%", page.text("#verdicts tbody tr"))
    else:
        page.follow("regressed 8")
    assert page.texts("#verdicts tbody .name")[: 8 if is_static else None] == ["rmsnorm_forward"] * 8

    page.open(f"compare?base={commits[-1][:7]}&head={project.history.topic}&q=int8wo+linear&metric=time")
    assert set(page.texts("#costs tbody code")) == {"linear", "layernorm", "add"}
    assert page.text("#costs h3") == "By operator"

    page.open(f"compare?base=nonesuch&head={commits[-1]}", refused=True)
    assert "nonesuch" in page.text("[role=alert]")
    page.choose("#set-base", commits[-2][:12])
    assert page.texts("#verdicts tbody tr")


def test_kernels_stand_under_their_limit(page):
    page.open("kernels")
    assert len(page.texts(".picture svg")) == 6
    page.choose("#set-hardware", CPU)
    page.find("#search").send_keys("rms")
    page.settle()
    assert len(page.texts(".picture svg")) == 1
    texts = page.texts(".picture text")
    assert texts[:3] == ["backend=native", "backend=torch", "limit 42.0 GB/s"]
    assert "50.0 GB/s" in texts
    assert [text for text in texts if text in SHAPES] == list(SHAPES)
    page.follow("Tables")
    assert re.fullmatch(r"16384x4096 3\d\.\d GB/s 8\d% of the limit .*", page.texts("tbody tr")[-1])
    page.back()
    page.click(".picture a:nth-of-type(2) path")
    assert page.text("h1") == "rmsnorm_forward · bandwidth"
    assert f"shape={SHAPES[1]}" in page.text(".chips")


def test_a_kernels_picture_keeps_names_as_text_and_follows_the_theme(driver, pawl, tmp_path, outside):
    name = "</text><a>&'"
    results = [
        {
            "name": name,
            "params": {"shape": name, "backend": name},
            "metrics": {"bandwidth": {"unit": "GB/s", "value": 0}},
        }
    ]
    run = {"commit": "c0", "hardware": {"name": "a"}}
    (tmp_path / "run.json").write_text(json.dumps({"pawl": 1, "run": run, "results": results}))
    pawl("record", "run.json")
    pawl("dashboard", outside)
    static = Page(driver, (outside / "index.html").as_uri())
    static.open("kernels")
    assert {f"backend={name}", name} <= set(static.texts(".picture text"))
    assert len(static.texts(".picture a")) == 1
    light = static.find(".picture text").value_of_css_property("fill")
    static.emulate(NARROW, "dark")
    static.reload()
    assert static.find(".picture text").value_of_css_property("fill") != light


def test_recipes_trade_speed_for_accuracy_and_memory(page):
    page.open("recipes")
    page.choose("#set-model", "transformer_block")
    assert page.text("#set-shape") == "32x1024x4096"
    assert page.texts("#picks b") == ["int4wo-32", "int4wo-32", "int8wo"]
    rows = page.texts("tbody tr")
    assert re.match(r"int8wo best trade-off 1\.\d\d× \S+ ms 0\.63% 44 dB 16\.0 MiB 0\.50×", rows[1])
    assert rows[3].startswith("float8dq slower")
    assert "needs AVX-512 VBMI2" in rows[4]
    page.choose("#set-loss", "1")
    assert page.texts("#picks b") == ["int8wo"] * 3
    page.point_at("canvas", 0)
    assert "recipe=int8wo" in page.text(".chips")


def test_names_and_subjects_stay_text(page, commits):
    def check(*texts):
        shown = page.text()
        assert all(text in shown for text in texts)
        assert page.texts("main :is(img, script, i, [onclick])") == []

    page.open()
    check(HOSTILE_SUBJECT)
    page.open("series?q=onerror")
    check(HOSTILE_NAME, "__proto__=<i>")
    page.click("tbody a")
    page.point_at("#timeline", COMMITS - 1)
    check(HOSTILE_NAME, HOSTILE_SUBJECT)
    page.follow("other metrics")
    assert page.texts("tbody .name") == [HOSTILE_NAME]
    page.open("compare?q=onerror&suite=overhead")
    check(HOSTILE_NAME, HOSTILE_SUBJECT)
    page.open("series/<img src=x>", refused=True)
    check("This page could not be shown")


def test_the_policy_stops_inline_scripts_and_the_tests_see_the_console(static):
    static.open()
    static.script("document.head.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    assert static.script("return window.ran") is None
    with pytest.raises(AssertionError, match="Content Security Policy"):
        static.settle()


def test_search_filters_sorting_and_pages(static, project):
    total = len(get(project.urls["live"], "index")["series"])
    static.open("series")
    assert static.text("[role=status]") == f"{total} series"
    static.click("#page-next")
    assert static.text(".pager span") == f"51–100 of {total}"
    static.find("#search").send_keys("SOFT*ward fp32 -torch")
    static.choose("#set-metric", "time")
    assert static.settings == {"q": "SOFT*ward fp32 -torch", "metric": "time"}
    assert static.text("[role=status]") == f"8 of {total} series"
    static.follow("Newest")
    assert "shape=16384x4096" in static.text("tbody tr")
    static.follow("Newest")
    assert "shape=64x1024" in static.text("tbody tr")
    static.choose("#set-state", "alert")
    assert "No series matches" in static.text()


def test_the_keyboard_is_enough(static, commits):
    static.open("recipes")
    static.press("/")
    static.find("#search:focus").send_keys("dispatch")
    static.script("document.querySelector('tbody a').focus()")
    static.press(Keys.ENTER)
    for _ in range(15):
        static.press(Keys.TAB)
        if static.texts("#timeline:focus"):
            break
    static.press(Keys.END, Keys.ARROW_LEFT)
    assert static.script("return document.querySelector('[aria-live]').textContent").startswith(
        f"instructions 9,020 at {commits[-2][:7]}"
    )
    static.press(Keys.ENTER, "+")
    assert static.settings["commit"] == commits[-2][:12]
    assert len(drawn_values(static)[0]) == 21
    static.press("0")
    assert len(drawn_values(static)[0]) == COMMITS


def test_every_view_is_drawn_and_fits_a_phone_in_the_dark(static):
    static.emulate(NARROW, "dark")
    open_slowed_series(static)
    for address in (
        static.address,
        "",
        "series",
        "compare?metric=time",
        "kernels",
        "kernels?as=table",
        "recipes",
    ):
        static.open(address)
        assert static.script("return document.documentElement.scrollWidth") <= NARROW[0], address
        inks = static.script(INK)
        assert bool(inks) == (address not in ("series", "kernels", "kernels?as=table"))
        assert bool(static.texts(".picture a")) == (address == "kernels")
        assert all(ink > 0.01 for ink in inks), address

    def background():
        return static.find("body").value_of_css_property("background-color")

    dark = background()
    static.choose("#theme", "light")
    static.reload()
    assert background() != dark
    static.choose("#theme", "")
    assert background() == dark


def test_a_mangled_address_still_shows_a_page(static):
    open_slowed_series(static)
    static.open(f"{static.address}?from=zz&to=%E0&commit=0&overlay=x,,y&scale=?&page=-9&sort=constructor")
    assert len(drawn_values(static)[0]) == COMMITS
    static.open("recipes?model=gone&loss=none")
    assert static.text("#picks b") == "int4wo-32"
    static.open("constructor")
    assert static.text("h1") == "There is no such page"


def test_an_empty_store_says_what_to_run(driver, project):
    empty = Page(driver, project.empty)
    for address in ("", "series", "compare", "kernels", "recipes"):
        empty.open(address)
        assert "pawl run" in empty.text("pre")


def test_units(static):
    expected = {
        "formatValue(999.7, 'us')": "1.00 ms",
        "formatValue(1536, 'B')": "1.50 KiB",
        "formatValue(1114147, 'count')": "1,114,147",
        "formatValue(8, 'Mb')": "8 Mb",
        "formatChange(-0.00001)": "0.0%",
        "formatTolerance(1, 'dB')": "1 dB",
        "formatTolerance(0.05, 'ns')": "5%",
        "conversionFactor('ms', 'ns/op')": 1e6,
        "conversionFactor('ms', 'MB')": None,
    }
    static.open("nowhere")
    assert {call: static.script(f"return {call}") for call in expected} == expected


def test_a_spike_leaves_the_scale_unless_it_is_new(static):
    def fitted(values):
        return static.script("return rangeWithoutSpikes([arguments[0].map((y, x) => ({x, y}))])", values)

    static.open("nowhere")
    usual = [100, 102] * 50
    assert fitted(usual) is None
    assert 102 < fitted([*usual, 9000, *usual])["max"] < 103
    assert fitted([*usual, 9000]) is None
    assert fitted([*usual, *[9000] * 20, *usual]) is None


def test_a_backfilled_change_has_its_cause_and_each_series_its_own_entry(driver, pawl, repository, outside):
    entries = [{"name": name, "worker": "bench.py", "measure": name} for name in ("time", "allocations")]
    library = "def build():\n    return [str(number) for number in range(100)]\n"
    repository.commit(
        {
            ".gitignore": "__pycache__\n",
            "pawl.yml": json.dumps({"benchmarks": entries}),
            "library.py": library,
            "bench.py": "import pawl, library\n"
            "@pawl.benchmark\ndef work(state):\n    state.measure(library.build)\n",
        }
    )
    repository.commit({"library.py": library.replace("100", "400")})
    pawl("backfill", "HEAD~1", "--budget", "1m", "--max-time", "20ms")
    pawl("dashboard", outside / "site")

    page = Page(driver, (outside / "site" / "index.html").as_uri())
    page.open("compare")
    assert page.texts("nav a:not([hidden])") == ["Overview", "Series", "Compare"]
    assert not page.find("nav a[data-view=kernels]").is_displayed()
    assert "In the edited function build at library.py:2" in page.text("#cause")
    assert any(title.startswith("build: ") for title in page.texts(".flames g title"))
    series = page.script("return pawlData.index()")["series"]
    assert {each["metric"]: each["suite"] for each in series} == {
        "time": "time",
        "peak_memory": "time",
        "allocations": "allocations",
        "peak_heap": "allocations",
    }
