"""Nothing blocks, or is excused, on one reading."""

import json

import pytest
from change_support import BENCHMARKS, PROJECT, REPORT, ci, propose
from support import data, row_of

NOISY_METRICS = [
    ("cycles", "cycles"),
    ("compile_time", "s"),
    ("peak_memory", "MB"),
    ("error", "ratio"),
    ("latency", "ms"),
]
# The benchmark calls `work` in library.py.
WORKER = """import library
import pawl


@pawl.benchmark({options})
def work(state):
    state.measure(library.work)
"""


def reporting(metric, unit):
    """A project that reports `cost` as that metric, and ten times as much once after `hiccup` is made."""
    value = {metric: {"unit": unit, "value": "VALUE", "exact": False}}
    text = json.dumps({"pawl": 1, "results": [{"name": "work", "metrics": value}]})
    script = 'value=$(cat cost); rm "$OUTSIDE/hiccup" 2>/dev/null && value=${value}0\n'
    return PROJECT | {"bench.sh": script + "echo '" + text.replace('"VALUE"', "'$value'") + "'"}


def python_project(library, options=""):
    return {
        "pawl.yml": "benchmarks: [{worker: bench.py, max_time: 50ms}]",
        "bench.py": WORKER.format(options=options),
        "library.py": library,
        ".gitignore": "__pycache__",
    }


def on_run(number, action):
    """A line that does `action` on that run of the script in its folder."""
    count = 'pwd >> "$OUTSIDE/runs"; runs=$(grep -cxF "$PWD" "$OUTSIDE/runs")'
    return f"{count}; if [ $runs = {number} ]; then {action}; fi\n"


def verdicts_of(verdict):
    return {row["metric"]: row["verdict"] for row in verdict["rows"]}


@pytest.fixture(autouse=True)
def _outside_folder(environment, outside):
    environment["OUTSIDE"] = str(outside)


@pytest.mark.parametrize(("metric", "unit"), NOISY_METRICS)
def test_a_noisy_metric_blocks_only_if_it_holds(pawl, repository, outside, metric, unit):
    propose(repository, reporting(metric, unit), {"README": "words"})
    (outside / "hiccup").touch()
    assert row_of(ci(pawl), metric)["head"] == 100
    pawl("check")
    repository.commit({"cost": 300})
    assert row_of(ci(pawl, status=1), metric)["evidence"] == "paired"
    pawl("check", status=1)


def test_a_workers_resident_size_blocks(pawl, repository):
    library = "table = b'x' * {}\ndef work(): pass"
    propose(repository, python_project(library.format(1)), {"library.py": library.format(200_000_000)})
    assert row_of(ci(pawl, "--budget", "1s", status=1), "peak_memory")["blocks"]


def test_a_cost_on_one_call_in_a_hundred_is_caught(pawl, repository):
    library = """import itertools, time
calls = itertools.count(1)
def work():
    time.sleep({} if next(calls) % 100 == 0 else 0.0002)
"""
    propose(repository, python_project(library.format(0.0002)), {"library.py": library.format(0.2)})
    row = row_of(ci(pawl, "--budget", "10s", status=1), "time")
    assert row["blocks"]


def test_a_count_includes_every_thread(pawl, repository):
    threaded = """import threading
def work():
    thread = threading.Thread(target=lambda: sum(range(150_000)))
    thread.start()
    thread.join()
"""
    base = python_project("def work(): sum(range(50_000))", "count_instructions=True")
    propose(repository, base, {"library.py": threaded})
    assert row_of(ci(pawl, "--budget", "1ms", status=1), "instructions")["change"] > 1.5


def test_a_push_is_judged_against_the_commit_before_it(pawl, repository, events):
    before = repository.commit(PROJECT)
    repository.commit({"cost": 300})
    repository.commit({"README": "words"})
    job = events.push(before=before)
    job.run(pawl, "ci", env={"RUNNER_ENVIRONMENT": "self-hosted"}, status=1)
    assert job.outputs()["base"] == before


@pytest.mark.parametrize("action", ["kill -SEGV $$", "exit 3", "sleep 60"])
def test_a_crash_or_hang_of_the_head_in_a_later_round_fails(pawl, repository, action):
    config = "benchmarks: [{name: suite, command: sh bench.sh, timeout: 2s}]"
    racy = {"bench.sh": on_run(3, action) + PROJECT["bench.sh"]}
    propose(repository, PROJECT | {"pawl.yml": config}, racy)
    assert row_of(ci(pawl, status=1), "status")["verdict"] == "failed"


@pytest.mark.parametrize(
    "command",
    [
        "sh program.sh | cat",
        "sh program.sh; true",
        "sh program.sh || true",
        'echo "$(sh program.sh)"',
        "sh wrapper.sh",
        "python3 -c \"import os; os.system('sh program.sh')\"",
    ],
)
def test_a_crash_fails_wherever_the_shell_hides_it(pawl, repository, command):
    base = PROJECT | {
        "pawl.yml": f"benchmarks: [{{name: suite, command: {json.dumps(command)}}}]",
        "program.sh": REPORT.format("cost"),
        "wrapper.sh": "sh program.sh | cat\nexit 0",
    }
    propose(repository, base, {"program.sh": REPORT.format("cost") + "kill -ABRT $$"})
    assert "SIGABRT" in row_of(ci(pawl, status=1), "status")["note"]


def test_sigpipe_and_a_helper_that_the_script_ends_are_no_crash(pawl, repository):
    script = "yes | head -n 1 > /dev/null; sleep 60 & kill $!; wait\n" + PROJECT["bench.sh"]
    propose(repository, PROJECT | {"bench.sh": script}, {"README": "words"})
    assert verdicts_of(ci(pawl)) == {"time": "unchanged"}


@pytest.mark.parametrize("expectation", ["", "expectations: [{match: suite, fails: true, reason: known}]"])
def test_the_cases_of_a_command_that_always_exits_non_zero_are_judged(pawl, repository, expectation):
    base = PROJECT | {"pawl.yml": BENCHMARKS + expectation, "bench.sh": PROJECT["bench.sh"] + "exit 1"}
    propose(repository, base, {"README": "words"})
    assert verdicts_of(ci(pawl))["time"] == "unchanged"
    repository.commit({"cost": 300})
    assert row_of(ci(pawl, status=1), "time")["blocks"]


def test_broken_trunk_needs_the_same_failure(pawl, repository):
    propose(repository, python_project("def work(): raise KeyError('old')"), {"README": "words"})
    assert verdicts_of(ci(pawl)) == {"status": "broken_trunk"}
    repository.commit({"library.py": "import os\ndef work(): os.abort()"})
    assert verdicts_of(ci(pawl, status=1)) == {"status": "failed"}


def test_flaky_needs_a_retry_that_passes(pawl, repository, outside):
    script = 'rm "$OUTSIDE/hiccup" 2>/dev/null && exit 9\n' + PROJECT["bench.sh"]
    case = """echo '{"pawl": 1, "results": [{"name": "work", "status": "failed"}]}'; exit"""
    repository.commit(PROJECT | {"bench.sh": script.replace("exit 9", f"{{ {case}; }}")})
    (outside / "hiccup").touch()
    pawl("run", status=1)
    pawl("run")
    repository.branch("topic")
    repository.commit({"README": "words"})
    (outside / "hiccup").touch()
    assert verdicts_of(ci(pawl))["status"] == "flaky"
    repository.commit({"bench.sh": case})
    assert verdicts_of(ci(pawl, status=1))["status"] == "failed"


def test_an_exact_value_that_varies_is_measured_again(pawl, counted, outside):
    script = (counted.path / "count.sh").read_text().replace("$(cat cost.txt)", "$value")
    hiccup = 'value=1000; rm "$OUTSIDE/hiccup" 2>/dev/null && value=2000\n'
    propose(counted, {"count.sh": hiccup + script}, {"README": "words"})
    (outside / "hiccup").touch()
    assert not row_of(data(pawl("ci", "--format", "json")), "instructions")["blocks"]


def test_a_worker_that_cannot_list_its_cases_fails_only_the_change_that_broke_it(pawl, repository):
    repository.commit(python_project("def work(): pass"))
    repository.commit({"library.py": "import nowhere"})
    assert "nowhere" in row_of(ci(pawl, status=1), "status")["note"]
    repository.branch("topic")
    repository.commit({"README": "words"})
    assert verdicts_of(ci(pawl)) == {"status": "broken_trunk"}


def test_a_failed_program_is_not_hidden_by_the_report_that_the_base_left(pawl, repository):
    script = 'sh program.sh; cat "$OUTSIDE/report"'
    base = PROJECT | {
        "bench.sh": script,
        "program.sh": 'printf "name,value,unit\\nwork,1,ms" > "$OUTSIDE/report"',
    }
    repository.commit(base)
    pawl("ci")
    repository.branch("topic")
    repository.commit({"program.sh": "exit 1"})
    assert "an earlier run's" in row_of(ci(pawl, status=1), "status")["note"]
