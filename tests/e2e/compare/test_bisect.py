"""`pawl bisect` on histories whose costs are written in a file."""

import csv
import io
import signal
import subprocess

import pytest
from markdown_page import Page
from support import PAIRED_WORKER, PAWL, data, wait_until

BUILD = """git rev-parse HEAD >> "$SHARED_FOLDER/builds"
while [ -e "$SHARED_FOLDER/hold-$(git rev-parse HEAD)" ]; do touch "$SHARED_FOLDER/held"; sleep 0.05; done
! grep -q broken cost.txt
"""
# The cost is a sum, so that two branches can each add to it, and a formula, which may use RUNS and BUILDS.
BENCHMARK = """set -e
echo >> "$SHARED_FOLDER/runs"
RUNS=$(wc -l < "$SHARED_FOLDER/runs") BUILDS=$(( $(stat -c %s "$SHARED_FOLDER/builds") / 41 ))
cost=$(( $(cat cost.txt) + $(cat extra.txt 2>/dev/null || echo 0) ))
printf '{"pawl": 1, "results": [
  {"name": "work", "metrics": {"%s": {"unit": "%s", "value": %s}}},
  {"name": "other", "metrics": {"instructions": {"unit": "count", "value": %s}}}]}' \\
  "${METRIC:-instructions}" "${UNIT:-count}" "$cost" "$(cat other.txt 2>/dev/null || echo 500)"
"""
TIMED = {"METRIC": "time", "UNIT": "us"}


@pytest.fixture
def history(repository, environment, outside):
    """Makes a commit for each cost, and returns them."""
    environment["SHARED_FOLDER"] = str(outside)
    config = "build: sh build.sh\nbenchmarks: [{command: sh bench.sh}]\n"
    files = {"pawl.yml": config, "build.sh": BUILD, "bench.sh": BENCHMARK}
    return lambda costs: [repository.commit({**files, "cost.txt": cost}) for cost in costs]


@pytest.fixture
def bisect(pawl):
    return lambda commits, *flags, **options: data(
        pawl("bisect", commits[0], commits[-1], *flags, "--format", "json", **options)
    )


def blamed(result):
    return [[named["commit"] for named in culprit["commits"]] for culprit in result["culprits"]]


def builds(outside):
    return (outside / "builds").read_text().split()


@pytest.mark.parametrize("first_bad", [1, 19, 29])
def test_a_step_is_found_in_few_builds(history, bisect, repository, outside, first_bad):
    commits = history([1000] * first_bad + [1100] * (30 - first_bad))
    (repository.path / "cost.txt").write_text("uncommitted")
    result = bisect(commits)
    assert (result["outcome"], result["commit"]) == ("found", commits[first_bad])
    (row,) = result["culprits"][0]["rows"]
    assert (row["name"], row["base"], row["head"], row["evidence"]) == ("work", 1000, 1100, "exact")
    assert len(builds(outside)) <= 2 + 5
    assert (repository.path / "cost.txt").read_text() == "uncommitted"


def test_a_worker_is_bisected_by_pairing(repository, environment, outside, bisect):
    environment["SHARED_FOLDER"] = str(outside)
    config = f"build: cp '{PAIRED_WORKER}' worker\ncase_budget: 1s\nbenchmarks: [{{worker: worker}}]\n"
    commits = [repository.commit({"pawl.yml": config, "cost.txt": cost}) for cost in (20, 20, 200, 200)]
    result = bisect(commits, "waits")
    assert result["commit"] == commits[2]
    assert result["culprits"][0]["rows"][0]["evidence"] == "paired"


def test_a_worker_is_bisected_under_callgrind(repository, bisect):
    config = f"build: cp '{PAIRED_WORKER}' worker\nbenchmarks: [{{worker: worker}}]\n"
    commits = [repository.commit({"pawl.yml": config, "cost.txt": cost}) for cost in (5000, 5150, 5150)]
    result = bisect(commits, "counts", "--measure", "instructions")
    (row,) = result["culprits"][0]["rows"]
    assert (result["commit"], row["metric"]) == (commits[1], "instructions")
    assert row["change"] == pytest.approx(0.03, abs=0.002)
    assert row["functions"]


def test_a_noisy_timing_is_bisected(history, bisect):
    commits = history([f"{cost} + RUNS * 7919 % 401" for cost in [10_000] * 6 + [11_500] * 3])
    result = bisect(commits, env=TIMED)
    assert result["commit"] == commits[6]
    assert result["culprits"][0]["rows"][0]["change"] == pytest.approx(0.15, abs=0.05)


def test_a_change_that_vanishes_after_the_first_look_blames_no_commit(history, bisect):
    commits = history([1000] * 4 + ["1000 + 500 * (BUILDS <= 2)"])
    result = bisect(commits, env=TIMED)
    assert (result["outcome"], result["commit"], blamed(result)) == ("inconclusive", None, [commits[1:]])


@pytest.mark.parametrize("costs", [[1000, 2000, 1005], [1000, 1000, 500]])
def test_it_says_when_the_change_does_not_reproduce(history, pawl, bisect, outside, costs):
    commits = history(costs)
    assert "does not reproduce" in pawl("bisect", commits[0], commits[-1]).stdout
    result = bisect(commits)
    assert (result["outcome"], result["commit"], len(result["rows"])) == ("not_reproduced", None, 2)
    assert commits[1] not in builds(outside)


@pytest.mark.parametrize("obstacle", ["broken", "1 / 0"], ids=["build", "benchmark"])
def test_commits_that_cannot_be_measured_are_skipped(history, bisect, obstacle):
    commits = history([1000] * 3 + [obstacle] * 4 + [1000, 1200, 1200])
    result = bisect(commits)
    assert result["commit"] == commits[8]
    assert (commits[4][:7] in " ".join(result["notes"])) == (obstacle == "broken")


def test_a_change_among_broken_commits_names_them_all(history, bisect):
    commits = history([1000, 1000, "broken", "broken", 1200, 1200, 1200])
    result = bisect(commits)
    assert (result["outcome"], result["commit"], blamed(result)) == ("candidates", None, [commits[2:5]])


def test_the_start_of_a_failure_is_found(history, bisect):
    commits = history([1000] * 4 + ["1 / 0"] * 2)
    assert bisect(commits)["commit"] == commits[4]


def test_two_steps_are_both_found(history, bisect):
    commits = history([1000] * 2 + [1100] * 5 + [1250] * 2)
    result = bisect(commits)
    assert (result["outcome"], blamed(result)) == ("several", [[commits[2]], [commits[7]]])


def test_a_drift_blames_no_single_commit(history, bisect):
    result = bisect(history(range(1000, 1027, 3)))
    assert (result["outcome"], result["commit"]) == ("several", None)
    assert all(len(commits) > 1 for commits in blamed(result))


def test_a_glob_chooses_the_series(history, bisect, repository):
    commits = [*history([1000, 1100]), repository.commit({"other.txt": 600}), repository.commit()]
    assert blamed(bisect(commits)) == [[commits[1]], [commits[2]]]
    assert bisect(commits, "oth*")["commit"] == commits[2]


def test_the_search_enters_a_merge(history, bisect, repository):
    (start,) = history([1000])
    repository.branch("topic")
    topic = [repository.commit({"extra.txt": extra}) for extra in (0, 300, 301)]
    repository.switch("main")
    history([1001, 1002])
    repository.git("merge", "--quiet", "--no-edit", "topic")
    merge = repository.git("rev-parse", "HEAD")
    history([1003])
    result = bisect([start, "main"])
    assert result["commit"] == topic[1]
    assert merge[:7] in result["notes"][0]
    assert bisect([topic[0], "main"])["commit"] == topic[1]


def test_a_change_that_neither_branch_has_is_the_merges(history, bisect, repository):
    (start,) = history([1000])
    repository.branch("topic")
    repository.commit({"extra.txt": 0})
    repository.switch("main")
    repository.commit()
    repository.git("merge", "--quiet", "--no-commit", "topic")
    merge = repository.commit({"cost.txt": 1500})
    assert bisect([start, "main"])["commit"] == merge


@pytest.mark.parametrize(
    ("stop", "flags"), [(signal.SIGINT, []), (signal.SIGKILL, []), (signal.SIGTERM, ["--restart"])]
)
def test_an_interrupted_bisection_resumes(history, pawl, tmp_path, environment, outside, stop, flags):
    commits = history([1000] * 8 + ["broken"] + [1000] * 4 + [1100] * 4)
    hold = outside / f"hold-{commits[14]}"
    hold.touch()
    command = ["bisect", commits[0], commits[-1], "--format", "json"]
    with subprocess.Popen([PAWL, *command], cwd=tmp_path, env=environment) as first:
        try:
            wait_until((outside / "held").exists)
            assert "another pawl" in pawl(*command, status=3).stderr
            first.send_signal(stop)
            assert first.wait() in (130, -signal.SIGKILL)
        finally:
            hold.unlink()
    assert {commits[4], commits[8]} <= set(builds(outside))
    (outside / "builds").write_text("")
    second = pawl(*command, *flags)
    assert data(second)["commit"] == commits[13]
    assert commits[8][:7] in data(second)["notes"][0]
    assert ("resuming" in second.stderr) == (not flags)
    assert bool({commits[4], commits[8]} & set(builds(outside))) == bool(flags)
    assert not list((tmp_path / ".pawl" / "bisect").iterdir())


def test_a_first_attempt_resumes_nothing(history, pawl):
    assert "resuming" not in pawl("bisect", *history([1000, 1100])).stderr


def test_a_subject_stays_text_in_every_format(history, pawl, repository):
    history([1000, 1100])
    subject = "=1+1 @all fix #12 <b>|`x` ##[error]"
    repository.git("commit", "--quiet", "--amend", "--message", subject)
    table, markdown, sheet = (
        pawl("bisect", "HEAD^", "HEAD", "--format", form).stdout for form in ("table", "markdown", "csv")
    )
    assert repository.git("rev-parse", "HEAD") in table
    assert "##[" not in table
    assert not set("@#<") & set(Page(markdown).prose)
    assert Page(markdown).rows(1)[0]["change"] == "+10.0%"
    assert [line["subject"] for line in csv.DictReader(io.StringIO(sheet))] == ["'" + subject]


def test_a_range_that_is_none_is_refused(history, pawl):
    broken, good, bad = history(["broken", 1000, 1100])
    assert "older one first" in pawl("bisect", bad, good, status=2).stderr
    assert "same commit" in pawl("bisect", bad, "main", status=2).stderr
    assert "did you mean 'main'" in pawl("bisect", good, "mian", status=2).stderr
    assert "no selected case" in pawl("bisect", good, bad, "wrok", status=2).stderr
    assert f"{broken[:7]} is an end of the range" in pawl("bisect", broken, bad, status=3).stderr
