"""What the dashboard's documents say, live and in a static site."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from dashboard_history import (
    COPY_BANDWIDTH,
    CPU,
    HOSTILE_NAME,
    HOSTILE_SUBJECT,
    OTHER_CPU,
    SHAPES,
    fill_store,
    get,
    serving,
)
from support import HELPERS, data, write_results


def load(site, *calls):
    """The answers of the site's own loader."""
    command = ["node", HELPERS / "site_loader.js", site]
    return json.loads(subprocess.check_output(command, input=json.dumps(calls).encode()))


def id_of(index, name, metric, hardware=CPU, **params):
    (found,) = (
        series["id"]
        for series in index["series"]
        if (series["name"], series["metric"], series["hardware"]) == (name, metric, hardware)
        and params.items() <= series["params"].items()
    )
    return found


def check_overview(overview, history):
    commits = history.commits
    assert (overview["project"], overview["branch"], overview["health"]) == (
        "acme/kernels",
        "main",
        "failing",
    )
    assert overview["commit_url"] == "https://github.example.invalid/acme/kernels/commit/"
    assert [entry["commit"] for entry in overview["commits"]] == commits
    assert overview["commits"][-1]["subject"] == HOSTILE_SUBJECT
    assert [(entry["commit"], entry["subject"]) for entry in overview["other_commits"]] == [
        (history.topic, "Try a wider tile")
    ]
    (alert,) = overview["alerts"]
    assert (alert["good"], alert["bad"]) == (commits[history.slower - 1], commits[history.slower])
    assert {series["name"] for series in alert["series"]} == {"softmax_forward", "dispatch"}
    assert {(move["name"], move["kind"]) for move in overview["moves"]} == {
        ("softmax_forward", "regressed"),
        ("dispatch", "regressed"),
        ("rmsnorm_forward", "improved"),
    }
    assert overview["moves"][0]["change"] == pytest.approx(-0.3, abs=0.02)
    assert ("failing", "cross_entropy") in [
        (remark["kind"], remark["name"]) for remark in overview["remarks"]
    ]
    (line,) = (
        line for line in overview["suites"] if (line["suite"], line["hardware"]) == ("kernels", OTHER_CPU)
    )
    assert line["values"][-1] == pytest.approx(0.7 ** (4 / 24), abs=0.01)


def check_series(series, history):
    assert series["commits"] == history.commits
    (change,) = series["changes"]
    assert (change["index"], change["change"]) == (history.slower, pytest.approx(0.25, abs=0.02))
    inside = [
        band["low"] <= value <= band["high"]
        for band in series["bands"]
        for value in series["values"][band["first"] : band["last"] + 1]
    ]
    assert len(inside) == len(history.commits) > sum(inside) >= 0.88 * len(inside)
    assert [alert["bad"] for alert in series["alerts"]] == [history.commits[history.slower]]
    assert {(other["hardware"], other["params"]["backend"]) for other in series["related"]} == {
        (CPU, "torch"),
        (OTHER_CPU, "native"),
        (OTHER_CPU, "torch"),
    }


def check_kernels_and_recipes(kernels, recipes):
    assert len(kernels["charts"]) == 6
    for chart in kernels["charts"]:
        assert (chart["shapes"], chart["limit"]) == (list(SHAPES), COPY_BANDWIDTH[chart["hardware"]])
        assert [line["backend"] for line in chart["lines"]] == ["native", "torch"]
        assert chart["lines"][1]["values"][-1] == pytest.approx(chart["limit"] / 2, rel=0.06)
    assert [group["model"] for group in recipes["groups"]] == ["linear", "transformer_block"]
    assert [
        (recipe["recipe"], recipe["status"], recipe["speedup"], recipe["weights"], recipe["memory"])
        for recipe in recipes["groups"][0]["recipes"]
    ] == [
        ("baseline", "ok", 1, 1, 1),
        ("2:4", "skipped", None, None, None),
        ("float8dq", "ok", 0.8, 0.5, 0.6),
        ("int4wo-32", "ok", 2.9, 0.28, 0.424),
        ("int8wo", "ok", 1.8, 0.5, 0.6),
    ]


def test_both_modes_tell_the_same_true_story(pawl, repository, environment, outside):
    history = fill_store(pawl, repository, 40)
    good, bad = history.commits[history.slower - 1 : history.slower + 1]
    pawl("dashboard", outside)
    assert not any(b"hush" in file.read_bytes() for file in outside.rglob("*.js"))
    names = ("overview", "index", "kernels", "recipes")
    overview, index, kernels, recipes = load(outside, *([name] for name in names))
    check_overview(overview, history)
    check_kernels_and_recipes(kernels, recipes)
    assert sum(series["alert"] for series in index["series"]) == overview["alerts"][0]["series_count"] == 5

    softmax = {"dtype": "bf16", "backend": "native", "shape": SHAPES[2]}
    ids = [
        id_of(index, "softmax_forward", "time", **softmax),
        id_of(index, "softmax_forward", "time", OTHER_CPU, **softmax),
        id_of(index, HOSTILE_NAME, "time"),
    ]
    series = load(outside, *(["series", one] for one in ids))
    check_series(series[0], history)
    assert series[1]["toolchains"] == [
        {"index": history.new_compiler, "text": "compiler gcc 12.2 → gcc 13.2"}
    ]
    assert series[2]["params"] == {"__proto__": "<i>"}

    count = id_of(index, "dispatch", "instructions")
    verdict, functions, samples = load(
        outside, ["compare", good[:8], bad], ["details", bad, count], ["details", bad, ids[0]]
    )
    assert functions["functions"][-1] == {"name": "check", "file": "op.cpp", "line": 12, "cost": 820}
    assert sorted(samples["samples"])[6] == series[0]["values"][history.slower]

    with serving(repository.path, environment) as url:
        for name, static in zip(names, (overview, index, kernels, recipes), strict=True):
            assert {**get(url, name), "generated": ""} == {**static, "generated": ""}
        assert [get(url, f"series/{one}") for one in ids] == series
        assert get(url, "compare", base=good, head=bad) == verdict
        assert get(url, "compare", base="main", head="topic")["head"]["commit"] == history.topic
        assert get(url, "details", commit=bad)["series"][count] == functions
        assert get(url, "details", commit=bad, series=count)["series"] == {count: functions}

    assert verdict.pop("judged_by") == "pawl"
    assert count in [row.pop("id") for row in verdict["rows"]]
    assert verdict == data(pawl("compare", good, bad, "--format", "json", status=1))


def test_a_pair_that_the_export_did_not_judge_has_values_and_no_verdict(pawl, tmp_path, environment, outside):
    def timed(name, value, unit="ns"):
        return {"name": name, "metrics": {"time": {"unit": unit, "value": value}}}

    stuck = {"name": "stuck", "status": "timeout", "reason": "no result", "metrics": {}}
    results = [
        [timed("work", 2000)],
        [timed("work", 2, "us"), timed("gone", 5), timed("stuck", 9)],
        [timed("work", 2000)],
        [timed("work", 3000), timed("added", 7), stuck],
    ]
    for place, own in enumerate(results):
        run = {"commit": f"c{place}", "time": f"2026-01-0{place + 1}", "hardware": {"name": "a"}}
        (tmp_path / "run.json").write_text(json.dumps({"pawl": 1, "run": run, "results": own}))
        pawl("record", "run.json")
    pawl("dashboard", outside)
    neighbours, apart = load(outside, ["compare", "c2", "c3"], ["compare", "c1", "c3"])
    assert (neighbours["judged_by"], apart["judged_by"], apart["passed"]) == ("pawl", "", None)
    assert {(row["verdict"], row["blocks"]) for row in apart["rows"]} == {(None, None)}
    assert {
        (row["name"], row["metric"]): (row["base"], row["head"], row["change"], row.get("note"))
        for row in apart["rows"]
    } == {
        ("work", "time"): (2000, 3000, 0.5, None),
        ("gone", "time"): (5, None, None, None),
        ("added", "time"): (None, 7, None, None),
        ("stuck", "time"): (9, None, None, None),
        ("stuck", "status"): (None, None, None, "timeout: no result"),
    }
    with serving(tmp_path, environment) as url:
        live = get(url, "compare", base="c1", head="c3")
    assert (live["judged_by"], live["passed"]) == ("pawl", False)


def record(pawl, folder, place, values, *arguments, **run):
    run = {"commit": f"c{place}", "time": f"2026-01-0{place + 1}", "hardware": {"name": "a"}, **run}
    pawl("record", write_results(folder / "run.json", values, "instructions", "count", **run), *arguments)


def test_a_suite_moves_with_its_cases_and_not_with_their_number(pawl, tmp_path, environment):
    with serving(tmp_path, environment) as url:
        assert get(url, "overview")["health"] == "empty"
        assert not (tmp_path / ".pawl").exists()
        healths = []
        for place, values in enumerate([{"a": 10}, {"a": 10, "b": 9000}, {"a": 40, "b": 9000}, {"a": 40}]):
            record(pawl, tmp_path, place, values, project="late")
            healths.append(get(url, "overview")["health"])
        assert healths == ["healthy", "healthy", "regressed", "regressed"]
        (line,) = get(url, "overview")["suites"]
        assert (line["places"], line["values"]) == ([0, 1, 2, 3], [1, 1, 2, 2])

        pawl("nightly")
        (alert,) = get(url, "overview")["alerts"]
        pawl("alerts", "--ack", alert["id"], "--reason", "a fix is in review")
        overview = get(url, "overview")
        assert (overview["health"], overview["alerts"][0]["state"]) == ("healthy", "acknowledged")


def test_aliases_units_reruns_and_limits_shape_a_series(pawl, tmp_path, outside):
    (tmp_path / "pawl.yml").write_text("hardware_aliases:\n  runner: [a, b]\n")
    pawl("db", "start")
    try:
        measured = [
            (0, "a", 7, "ns"),
            (1, "a", 1, "us"),
            (2, "b", 1, "ns"),
            (2, "b", 2, "ns"),
            (2, "a", 9, "ns"),
        ]
        for hour, (place, hardware, value, unit) in enumerate([*measured, (2, "other", 5, "ns")]):
            run = {
                "commit": f"c{place}",
                "time": f"2026-01-01T0{hour}:00:00Z",
                "hardware": {"name": hardware},
            }
            pawl("record", write_results(tmp_path / "run.json", {"work": value}, unit=unit, **run))
        pawl("dashboard", outside, "--commits", "2", "--hardware", "b")
        assert "other" in pawl("dashboard", outside, "--hardware", "othr", status=2).stderr
    finally:
        pawl("db", "stop")
    ((entry,),) = (index["series"] for index in load(outside, ["index"]))
    series, unknown, old, ambiguous = load(
        outside, ["series", entry["id"]], ["series", "x"], ["compare", "c0", "c2"], ["compare", "c", "c2"]
    )
    assert (series["hardware"], series["commits"], series["values"]) == ("runner", ["c1", "c2"], [1000, 2])
    assert "no series 'x'" in unknown["error"]
    assert "no run of 'c0'" in old["error"]
    assert "begins 2 commits" in ambiguous["error"]


@pytest.mark.parametrize(
    ("remote", "page"),
    [
        ("git@git.example.invalid:team/sub/name.git", "https://git.example.invalid/team/sub/name/commit/"),
        ("ssh://git@git.example.invalid:22/a/b", "https://git.example.invalid/a/b/commit/"),
        ("http://me:p@ss@git.example.invalid:81/a/b.git/?key=1", "http://git.example.invalid:81/a/b/commit/"),
        ("../elsewhere/a:b", ""),
        ("file:///srv/a.git", ""),
    ],
)
def test_commits_link_to_the_origin(repository, environment, remote, page):
    repository.git("remote", "add", "origin", remote)
    with serving(repository.path, environment) as url:
        assert get(url, "overview")["commit_url"] == page


def test_a_small_old_step_is_listed_but_leaves_the_branch_healthy(pawl, repository, outside):
    def overview_after(commits):
        for _ in range(commits):
            head = repository.commit()
        record(head, 1030)
        pawl("dashboard", outside / "site")
        return load(outside / "site", ["overview"])[0]

    def record(commit, cost):
        file = write_results(
            outside / "run.json", {"work": cost}, "instructions", "count", commit=commit, branch="main"
        )
        pawl("record", file)

    record(repository.commit(), 1000)
    assert overview_after(1)["health"] == "regressed"
    later = overview_after(60)
    assert (later["health"], len(later["moves"]), later["views"]) == ("healthy", 1, ["series", "compare"])


def test_a_second_export_keeps_only_what_cannot_have_changed(pawl, tmp_path, outside):
    def export():
        pawl("dashboard", outside)
        return {file.name: file.stat().st_ino for file in outside.glob("data/*/v*.js")}

    def outcomes():
        return [
            verdict["outcome"] for verdict in load(outside, ["compare", "c0", "c1"], ["compare", "c1", "c2"])
        ]

    record(pawl, tmp_path, 0, {"a": 100})
    record(pawl, tmp_path, 1, {"a": 110})
    first = export()
    record(pawl, tmp_path, 2, {"a": 110, "b": 5})
    second = export()
    assert (len(first), len(second)) == (3, 5)
    assert first.items() <= second.items()
    assert outcomes() == ["failed", "passed"]

    record(pawl, tmp_path, 2, {"a": 150}, time="2026-02-01")
    export()
    assert outcomes() == ["failed", "failed"]
    (tmp_path / "pawl.yml").write_text("tolerances: [{metric: instructions, tolerance: 20%}]\n")
    export()
    assert outcomes() == ["passed", "failed"]


def test_a_large_store_is_read_by_runs_and_gives_the_same_series(pawl, tmp_path, environment, outside):
    cases = range(12_000)
    for place in range(9):
        record(pawl, tmp_path, place, {f"case_{case}": 1000 + case + place for case in cases})
    pawl("dashboard", outside)
    ((*_, entry),) = (index["series"] for index in load(outside, ["index"]))
    series, apart = load(outside, ["series", entry["id"]], ["compare", "c0", "c8"])
    assert series["values"] == [1000 + 9999 + place for place in range(9)]
    assert {row["head"] - row["base"] for row in apart["rows"]} == {8}
    with serving(tmp_path, environment) as url, ThreadPoolExecutor(12) as clients:
        assert get(url, f"series/{entry['id']}") == series
        verdicts = clients.map(
            lambda head: get(url, "compare", base="c0", head=f"c{1 + head % 2}"), range(12)
        )
        assert [verdict["head"]["commit"] for verdict in verdicts] == ["c1", "c2"] * 6
