"""`pawl backfill` measures past commits with today's benchmarks, and finds what moved."""

import pytest
from support import COUNTING_SCRIPT, data

CONFIG = "build: sh build.sh\nbenchmarks: [{name: suite, command: sh bench.sh}]\n"


@pytest.fixture
def commits(repository, outside):
    """A history from before pawl, in which commit 5 does not build, and commit 11 costs 30% more."""
    made = [
        repository.commit(
            {
                "cost.txt": 1300 if number >= 11 else 1000,
                "build.sh": f"echo >> {outside}/builds; test {number} != 5",
            }
        )
        for number in range(16)
    ]
    # Neither file is committed, as on the day that a project tries pawl.
    (repository.path / "pawl.yml").write_text(CONFIG)
    (repository.path / "bench.sh").write_text(COUNTING_SCRIPT)
    return made


def stored(pawl):
    return [(row["commit"], row["branch"], row["value"]) for row in data(pawl("history", "--format", "json"))]


def builds_in(outside):
    return len((outside / "builds").read_text())


def test_shards_measure_every_commit_once_and_history_has_gits_order(pawl, repository, commits, outside):
    status = repository.git("status", "--porcelain")
    reports = [pawl("backfill", f"{commits[0]}..", "--shard", shard).stdout for shard in ("2/2", "1/2")]
    assert f"cannot be built or run: {commits[5][:7]}" in reports[1]
    assert stored(pawl) == [
        (commit, "main", 1300 if number >= 11 else 1000)
        for number, commit in enumerate(commits)
        if number != 5
    ]
    assert repository.git("status", "--porcelain") == status
    assert repository.git("rev-parse", "HEAD") == commits[-1]

    builds = builds_in(outside)
    assert "15 of 16 commits are measured" in pawl("backfill", commits[0]).stdout
    # Only the newest commit, and the one that does not build, are tried again.
    assert builds_in(outside) <= builds + 3
    assert len(stored(pawl)) == 15


def test_a_budget_goes_to_the_ends_first_and_the_next_call_goes_on_from_there(pawl, commits):
    (change,) = data(pawl("backfill", "HEAD~15..HEAD", "--budget", "1ms", "--format", "json"))
    assert (change["commit"], change["change"]) == (f"{commits[0]}..{commits[15]}", "+30.0%")
    assert [commit for commit, _, _ in stored(pawl)] == [commits[0], commits[15]]

    done = pawl("backfill", "HEAD~15..HEAD", "--budget", "10m", "--format", "json")
    (change,) = data(done)
    assert (change["commit"], change["cases"], change["change"]) == (commits[11], "work", "+30.0%")
    assert "resuming" in done.stderr
    assert done.stderr.partition("found a change")[0].count("backfill: ") <= 6


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["HEAD..HEAD~3"], "give the older one first"),
        (["HEAD~3...HEAD"], "is not a range"),
        (["mian~3.."], "is no revision"),
    ],
)
@pytest.mark.usefixtures("commits")
def test_a_wrong_range_is_refused_with_its_remedy(pawl, words, message):
    assert message in pawl("backfill", *words, status=2).stderr


def test_a_range_that_never_builds_is_an_error(pawl, repository, commits):
    (repository.path / "pawl.yml").write_text(CONFIG.replace("sh build.sh", "exit 7"))
    assert "no commit of the range" in pawl("backfill", commits[13], status=3).stderr
