"""Mistakes are errors, and nothing is lost or leaked."""

import pytest
from change_support import BENCHMARKS, PROJECT, ci, propose
from support import NO_DATABASE, PAWL, data

SECRETS = {
    "OPENAI_API_KEY": "MADEUP-1",
    "DB_PASS": "MADEUP-2",
    "DEPLOY_KEY": "MADEUP-3",
    "AZURE_CREDENTIALS": "MADEUP-4",
}


def test_ci_in_a_project_with_no_benchmarks_is_exit_2(pawl, repository):
    repository.commit({"pawl.yml": "project: example/empty"})
    assert "benchmarks" in pawl("ci", status=2).stderr


def test_two_entries_that_report_one_metric_of_one_case_are_exit_2(pawl, repository):
    config = "benchmarks: [{name: first, command: sh bench.sh}, {name: second, command: sh ./bench.sh}]"
    repository.commit(PROJECT | {"pawl.yml": config})
    message = pawl("run", status=2).stderr
    assert all(word in message for word in ("first", "second", "work"))


@pytest.mark.parametrize(
    ("recipe", "model", "meant"),
    [("int8w0", "linear", "int8wo"), ("int4wo-127", "linear", "int4wo-128"), ("int8wo", "lineer", "linear")],
)
def test_a_misspelt_recipe_or_model_is_exit_2(pawl, tmp_path, recipe, model, meant):
    entry = f"{{name: p, model_type: {model}, matrix_shapes: [{{name: custom, shapes: [[8, 128, 128]]}}]}}"
    (tmp_path / "models.yml").write_text(
        f"quantization_config_recipe_names: [{recipe}]\nmodel_params: [{entry}]"
    )
    params = f"{{recipe: {recipe}, model: {model}}}"
    (tmp_path / "suite.yml").write_text(f"benchmarks: [{{name: model_inference, params: {params}}}]")
    for file in ("models.yml", "suite.yml"):
        assert f"did you mean '{meant}'" in pawl("run", file, "--no-store", status=2).stderr


def test_a_rule_matches_params_in_any_order(pawl, repository):
    case = (
        '{"name": "gemm", "params": {"m": "1", "n": "2"}, "metrics": {"time": {"unit": "ms", "value": %s}}}'
    )
    base = PROJECT | {
        "pawl.yml": BENCHMARKS + "tolerances: [{match: 'gemm[n=2,m=1]', action: warn}]",
        "bench.sh": f"""printf '{{"pawl": 1, "results": [{case}]}}' $(cat cost)""",
    }
    propose(repository, base, {"cost": 300})
    assert [(row["verdict"], row["blocks"]) for row in ci(pawl)["rows"]] == [("regressed", False)]


def test_the_next_run_that_reaches_the_database_stores_what_waited(pawl, counted):
    for command, cost in (("ci", 1001), ("run", 1002)):
        counted.commit({"cost.txt": cost})
        pawl(command, env=NO_DATABASE, status=3)
    counted.commit({"cost.txt": 1003})
    for _ in range(2):
        pawl("run")
    values = [point["value"] for point in data(pawl("history", "work", "--format", "json"))]
    assert sorted(set(values)) == [1001, 1002, 1003]
    assert values.count(1001) == 1


@pytest.mark.parametrize("name", ["notes.txt", "hud/mine.json", "plots/mine.svg", "profiles/mine.svg"])
def test_files_that_pawl_did_not_write_stay_in_its_output_folder(pawl, counted, outside, name):
    (outside / name).parent.mkdir(exist_ok=True)
    (outside / name).write_text("mine")
    for _ in range(2):
        pawl("ci", "--output-dir", outside)
    assert (outside / name).read_text() == "mine"


def test_secrets_are_withheld_and_named_once(pawl, repository, outside):
    script = f"env >> {outside}/seen\n" + PROJECT["bench.sh"]
    config = f"build: env >> {outside}/seen\n{BENCHMARKS}"
    propose(repository, PROJECT | {"pawl.yml": config, "bench.sh": script}, {"README": "words"})
    log = pawl("ci", env=SECRETS | {"MAX_TOKEN_COUNT": "4096"}).stderr
    seen = (outside / "seen").read_text()
    assert ("MADEUP" in seen, "MAX_TOKEN_COUNT=4096" in seen) == (False, True)
    assert [log.count(name) for name in SECRETS] == [1] * len(SECRETS)


def test_a_secret_that_is_passed_on_is_masked_in_all_output(pawl, counted, events, github, outside):
    config = "pass_env: [DEPLOY_KEY]\nbuild: echo $DEPLOY_KEY $INDEX\nbenchmarks: [{command: sh count.sh}]"
    leak = f'echo "$DEPLOY_KEY" > {outside}/seen; echo "denied: $DEPLOY_KEY at $INDEX" >&2; exit 1'
    propose(counted, {"pawl.yml": config}, {"count.sh": leak})
    job = events.pull_request(7)
    result = job.run(pawl, "ci", env=SECRETS | {"INDEX": "https://ci:MADEUP-5@index.invalid/"}, status=1)
    assert (outside / "seen").read_text() == "MADEUP-3\n"
    assert "denied: *** at https://ci:***@index.invalid/" in github.comments(7)[0]["body"]
    files = [path.read_text() for path in job.output.rglob("*") if path.is_file()]
    assert "MADEUP" not in "".join([result.stdout, result.stderr, job.summary(), *files])


def test_pawl_in_a_commit_hook_leaves_the_commit_as_it_was_staged(repository):
    propose(repository, PROJECT | {"notes": "old"}, {"feature": "new"})
    hook = repository.path / ".git" / "hooks" / "pre-commit"
    hook.write_text(f"#!/bin/sh\nexec '{PAWL}' ci")
    hook.chmod(0o755)
    (repository.path / "notes").write_text("edited")
    repository.git("commit", "--quiet", "--all", "--message", "Edit the notes")
    assert [repository.git("show", f"HEAD:{name}") for name in ("notes", "feature")] == ["edited", "new"]
