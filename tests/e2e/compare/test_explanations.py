"""A regression in instructions names its function, file and line: real builds, real callgrind."""

import json

import pytest
from support import BUILD, data, pull_request_event, row_of

HELPERS = """
[[gnu::noinline]] static double count_below(std::span<const float> values, float limit) {
  double count = 0;
  for (const float value : values) count += value < limit ? 1 : 0;
  return count;
}

inline double dot("""


@pytest.mark.usefixtures("cpp_example")
def test_the_function_that_gained_is_named_with_its_file_and_line(pawl, repository, github, outside):
    original = (repository.path / "dot.h").read_text()
    main = repository.commit()
    repository.branch("more-work")
    changed = original.replace("\ninline double dot(", HELPERS)
    changed = changed.replace("return sum;", "return sum + count_below(a, 0);")
    head = repository.commit({"dot.h": changed})
    line = 1 + changed[: changed.index("count +=")].count("\n")

    tools = {"pawl_DIR": str(BUILD), **github.environment(), **pull_request_event(outside, 7, head, main)}
    done = pawl("ci", "--measure", "instructions", env=tools, status=1)

    assert main[:7] in repository.git("worktree", "list")
    verdict = json.loads((repository.path / ".pawl" / "out" / "verdict.json").read_text())
    row = row_of(verdict, "instructions", n="65536")
    gained, *others = row["functions"]
    assert gained["name"].startswith("count_below(")
    assert "clone" not in gained["name"]
    assert (gained["file"], gained["line"], gained["base"]) == ("dot.h", line, 0)
    assert gained["head"] > 65536
    # The dot product itself, built in another folder at the base, is matched and has not moved.
    assert all(other["base"] and other["head"] for other in others)
    for commit in (main, head):
        results = data(pawl("export", commit, "--format", "json"))["results"]
        costliest = results[0]["metrics"]["instructions"]["functions"][0]
        assert costliest["file"] == "dot.h"

    (comment,) = github.comments(7)
    shown, _, folded = comment["body"].replace("`", "").partition("<details")
    call = 1 + changed[: changed.index("return sum +")].count("\n")
    for report in (done.stdout, shown):
        assert f" at dot.h:{call}" in report
        assert "Carried by count_below (100%)." in report
    wanted = ("count_below(", f"dot.h:{line}", f"+{gained['head']:,}")
    assert any(all(text in row for text in wanted) for row in folded.splitlines()), folded
    assert "Geometric mean" in folded
