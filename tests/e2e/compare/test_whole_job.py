"""`pawl ci` on a small real project: CMake, the SDK, callgrind, PostgreSQL and the stand-in GitHub."""

import json
import subprocess

import pytest
from support import BUILD, pull_request_event, row_of

EXTRA_WORK = "  for (const float value : a) sum += value < 0 ? 1 : 0;\n  return sum;"


def query(pawl, sql):
    url = pawl("db", "start").stdout.strip()
    try:
        return subprocess.check_output(["psql", "-XAt", url, "-c", sql], text=True).split()
    finally:
        pawl("db", "stop")


@pytest.mark.usefixtures("cpp_example")
def test_a_branch_that_adds_work_fails_and_one_that_changes_nothing_passes(pawl, repository, github, outside):
    output = repository.path / ".pawl" / "out"
    tools = {"pawl_DIR": str(BUILD), "PAWL_HUD_URL": github.hud_url, **github.environment()}
    main = repository.commit()

    first = pawl("ci", env=tools)
    assert "no baseline yet" in first.stdout
    assert ".pawl/out" in first.stderr
    assert repository.git("status", "--porcelain") == ""

    repository.branch("more-work")
    original = (repository.path / "dot.h").read_text()
    slower = repository.commit({"dot.h": original.replace("  return sum;", EXTRA_WORK)})
    pawl("ci", env=tools | pull_request_event(outside, 7, slower, main), status=1)

    verdict = json.loads((output / "verdict.json").read_text())
    row = row_of(verdict, "instructions", n="65536")
    assert (verdict["base"]["commit"], verdict["head"]["commit"]) == (main, slower)
    assert (row["verdict"], row["evidence"], row["blocks"]) == ("regressed", "exact", True)
    assert row["head"] - row["base"] > 65536

    (comment,) = github.comments(7)
    assert comment["body"] == (output / "comment.md").read_text()
    unfolded = comment["body"].partition("<details")[0].splitlines()
    (line,) = (line for line in unfolded if "| `dot_product[n=65536]` | `instructions` |" in line)
    assert all(text in line for text in ("regressed", f"{row['base']:,}", f"{row['head']:,}"))

    stored = query(
        pawl,
        "select commit, value from pawl.flat"
        " where metric = 'instructions' and params->>'n' = '65536' order by value",
    )
    assert stored == [f"{main}|{row['base']}", f"{slower}|{row['head']}"]

    records = json.loads((output / "hud" / "benchmark-results.json").read_text())
    assert {(record["schema_version"], record["head_sha"]) for record in records} == {("v3", slower)}
    assert [row["head"]] in [record["metric"]["benchmark_values"] for record in records]
    assert len(github.hud_posts) == 2

    fixed = repository.commit({"dot.h": original})
    pawl("ci", env=tools | pull_request_event(outside, 7, fixed, main))
    (updated,) = github.comments(7)
    assert updated["id"] == comment["id"]
    assert "passed" in updated["body"].partition("<details")[0]

    repository.branch("nothing")
    pawl("ci", env=tools | pull_request_event(outside, 8, repository.commit(), main))
    verdict = json.loads((output / "verdict.json").read_text())
    assert row_of(verdict, "instructions", n="65536")["change"] == 0
