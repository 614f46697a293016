"""The scripts of docs/other-ci.md, in a detached clone of one commit's history, and the JUnit file."""

import re
from xml.etree import ElementTree

import pytest
import yaml
from installed import call
from support import BUILD, COUNTING_SCRIPT, SOURCE, Repository

GITLAB, BUILDKITE = map(
    yaml.safe_load, re.findall(r"```yaml\n(.*?)```", (SOURCE / "docs/other-ci.md").read_text(), re.DOTALL)
)
# Each has the script, and the variables for the default branch and for a pull request's base.
SYSTEMS = {
    "gitlab": (
        "\n".join(GITLAB["pawl"]["script"]),
        "CI_DEFAULT_BRANCH",
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    ),
    "buildkite": (
        BUILDKITE["steps"][0]["command"].replace("$$", "$").partition("\n")[2],
        "BUILDKITE_PIPELINE_DEFAULT_BRANCH",
        "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
    ),
}


def junit_of(folder):
    return ElementTree.parse(folder / ".pawl/out/junit.xml").find("testsuite")


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(
    ("branch", "cost", "status"), [("topic", 1200, 1), ("topic", 1001, 0), ("main", 1200, 1)]
)
def test_a_job_ends_as_its_verdict(counted, outside, environment, system, branch, cost, status):
    script, default_branch, base_branch = SYSTEMS[system]
    if branch != "main":
        counted.branch(branch)
    head = counted.commit({"cost.txt": cost})
    clone = Repository(outside / "clone", environment)
    clone.path.mkdir()
    clone.git("init", "--quiet")
    clone.git("remote", "add", "origin", counted.path.as_uri())
    clone.git("fetch", "--quiet", "origin", head)
    clone.git("checkout", "--quiet", "--detach", head)
    (outside / "buildkite-agent").write_text("#!/bin/sh\ncat >../annotation.md\n")
    (outside / "buildkite-agent").chmod(0o755)
    variables = {"PATH": f"{BUILD}/bin:{outside}:{environment['PATH']}", default_branch: "main"}
    variables[base_branch] = "" if branch == "main" else "main"
    call("bash", "-ec", script, cwd=clone.path, env=environment | variables, status=status)

    suite = junit_of(clone.path)
    assert (suite.get("tests"), suite.get("failures")) == ("1", str(status))
    assert [each.get("message")[:14] for each in suite.iter("failure")] == ["regressed +20."] * status
    if system == "buildkite":
        assert (outside / "annotation.md").read_text() == (clone.path / ".pawl/out/comment.md").read_text()


def test_a_name_stays_text_and_a_doubt_is_an_error(pawl, counted):
    name = '<a b=\\"&\\">]]>'
    counted.commit({"count.sh": COUNTING_SCRIPT.replace("work", name)})
    pawl("ci", status=4)
    suite = junit_of(counted.path)
    assert (suite.get("errors"), len(list(suite.iter("error")))) == ("1", 1)
    assert '<a b="&">]]> instructions' in [each.get("name") for each in suite]
