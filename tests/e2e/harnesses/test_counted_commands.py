"""A `command:` with `measure: instructions`."""

import json
import shutil
import subprocess

import pytest
from support import data, row_of

PROGRAM = """#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
void churn(int steps) {
  for (volatile int step = 0; step < steps; ++step) {}
}
int main(int count, char** words) {
  churn(atoi(words[1]));
  if (count > 2 && fork() > 0) wait(0);
  return 0;
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    (folder / "churn.c").write_text(PROGRAM)
    subprocess.run(["cc", "-g", "churn.c", "-o", "churn"], cwd=folder, check=True)
    return folder / "churn"


def configure(folder, **commands):
    entries = [{"name": name, "command": text, "measure": "instructions"} for name, text in commands.items()]
    (folder / "pawl.yml").write_text(json.dumps({"benchmarks": entries}))


def run(pawl, **options):
    return {c["name"]: c for c in data(pawl("run", "--no-store", "--format", "json", **options))["results"]}


def count(case, function=None):
    metric = case["metrics"]["instructions"]
    if function is None:
        return metric["value"]
    return next(entry["cost"] for entry in metric["functions"] if entry["name"] == function)


def test_every_process_is_counted_once_and_the_shell_is_not(pawl, tmp_path, program):
    once = f"{program} 100000"
    configure(
        tmp_path,
        once=once,
        twice=f"{once} | ({once})",
        forks=f"{once} fork",
        busy_shell=f"i=0; while [ $i -lt 300 ]; do i=$((i + 1)); done; unset i; {once}",
    )
    cases = run(pawl)
    assert count(cases["once"], "churn") > 300_000
    assert count(cases["twice"], "churn") == 2 * count(cases["once"], "churn")
    assert count(cases["forks"], "churn") == count(cases["once"], "churn")
    assert count(cases["busy_shell"]) == count(cases["once"])
    assert {entry["measure"] for entry in data(pawl("list", "--format", "json"))} == {"instructions"}


def test_the_count_hardly_moves_with_the_folder_or_the_environment(pawl, tmp_path, program):
    crowded = {f"SOME_LONG_NAME_{number}": "v" * number for number in range(61)}
    counts = []
    for name, variables in (("a", {}), ("a", {}), ("a folder/with a 100% longer name", crowded)):
        folder = tmp_path / name
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(program, folder)
        configure(folder, small="./churn 1 && sort churn")
        counts.append(count(run(pawl, cwd=folder, env=variables)["small"]))
    assert counts[0] == counts[1]
    assert counts[2] == pytest.approx(counts[0], rel=0.001)


def test_a_command_that_cannot_be_counted_fails_and_says_why(pawl, tmp_path):
    configure(
        tmp_path,
        fails="echo oh no >&2; exit 4",
        only_shell="echo hello",
        killed="mkfifo $$; sh -c 'echo >$0; while :; do :; done' $$ & read line <$$; kill -9 $!",
    )
    cases = run(pawl, status=1)
    assert {case["status"] for case in cases.values()} == {"failed"}
    assert "status 4; its last output: oh no" in cases["fails"]["reason"]
    assert "starts no program" in cases["only_shell"]["reason"]
    assert "killed or left running" in cases["killed"]["reason"]


def test_a_job_blames_the_function_that_grew(pawl, repository):
    entry = "{name: churn, command: ./churn 100000, measure: instructions}"
    config = f"build: cc -g churn.c -o churn\nbenchmarks: [{entry}]"
    repository.commit({"pawl.yml": config, "churn.c": PROGRAM, ".gitignore": "churn\n"})
    repository.branch("topic")
    repository.commit({"churn.c": PROGRAM.replace("step < steps", "step < steps + 5000")})
    result = pawl("ci", status=1)
    output = repository.path / ".pawl" / "out"
    row = row_of(json.loads((output / "verdict.json").read_text()), "instructions", "churn")
    assert (row["verdict"], row["evidence"]) == ("regressed", "exact")
    assert "churn.c:5" in result.stdout
    assert {path.parent.name for path in output.glob("profiles/*/callgrind.out.churn.*")} == {"base", "head"}
