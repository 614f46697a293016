"""`pawl doctor`, with real PostgreSQL, Valgrind and git, and the stand-in GitHub."""

import csv
import io
import os
import shutil
import subprocess

import pytest
from fake_server import Reply
from support import NO_DATABASE, data, write_results

CHECKS = ["pawl.yml", "git", "database", "valgrind", "gpu", "token", "noise"]


@pytest.fixture
def doctor(pawl):
    def run(**options):
        result = pawl("doctor", "--format", "json", "--max-time", "1ms", **options)
        report = data(result)
        assert (report["pawl"], report["passed"]) == (1, result.returncode == 0)
        assert [check["check"] for check in report["checks"]] == CHECKS
        assert all(check["fix"] for check in report["checks"] if check["status"] in ("warning", "problem"))
        return {check["check"]: check for check in report["checks"]} | {"text": result.stdout + result.stderr}

    return run


@pytest.fixture
def no_tools(outside):
    """For speed where one check matters: no git, no Valgrind, and a database that refuses at once."""
    return {"PATH": str(outside), **NO_DATABASE}


def test_a_healthy_project_passes_and_is_left_as_it_was(doctor, counted, github):
    found = doctor(env=github.environment())
    for name in ("pawl.yml", "git", "database", "valgrind", "token"):
        assert found[name]["status"] == "ok", found[name]
    assert found["gpu"]["status"] == "absent" or shutil.which("nvidia-smi")
    assert "github-actions[bot]" in found["token"]["detail"]
    noise = found["noise"]["figures"]
    assert noise["rounds"] >= 10
    assert 0 < noise["detects_in_case_budget"] < noise["detects"]
    assert (found["noise"]["status"] == "ok") == (noise["detects_in_case_budget"] <= 0.02)
    assert github.token not in found["text"]
    assert not (counted.path / ".pawl").exists()


def test_one_problem_does_not_hide_the_others(doctor, tmp_path, no_tools):
    (tmp_path / "pawl.yml").write_text("baseline: main\nbenchmark: []\n")
    found = doctor(env=no_tools, status=3)
    assert [found[name]["status"] for name in CHECKS[:4]] == ["problem"] * 4
    assert "pawl.yml:2" in found["pawl.yml"]["detail"]
    assert "did you mean 'benchmarks'" in found["pawl.yml"]["fix"]
    assert "apt-get install git" in found["git"]["fix"]
    assert "apt-get install valgrind" in found["valgrind"]["fix"]
    assert found["token"]["status"] == "absent"
    assert "hush" not in found["text"]


def test_a_fault_in_the_project_alone_is_exit_2(doctor, counted):
    counted.commit({"pawl.yml": "baseline: trunk\nbenchmarks: [{worker: build/absent}]"})
    found = doctor(status=2)
    assert "build/absent" in found["pawl.yml"]["detail"]
    assert (found["git"]["status"], "trunk" in found["git"]["detail"]) == ("warning", True)


def test_the_formats_say_the_same(pawl, no_tools):
    def text(name):
        return pawl("doctor", "--max-time", "1ms", "--format", name, env=no_tools, status=3).stdout

    rows = list(csv.DictReader(io.StringIO(text("csv"))))
    assert [row["check"] for row in rows] == CHECKS
    assert f"fix: {rows[1]['fix']}" in text("table")
    assert len(text("markdown").splitlines()) == 2 + len(CHECKS)


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (Reply(401, {"message": "Bad credentials: stand-in-token-5f3a"}), "expired"),
        (Reply(403, {"message": "Resource not accessible by integration"}), "pull-requests: write"),
        (Reply(200, [], {"X-OAuth-Scopes": "gist, repo:status"}), "public_repo"),
        (None, "GITHUB_API_URL"),
    ],
)
def test_a_token_that_does_not_work_is_a_problem(doctor, github, no_tools, reply, advice):
    github.inject("GET", "/pulls", reply, times=9)
    found = doctor(env=no_tools | github.environment(), status=3)
    assert found["token"]["status"] == "problem"
    assert advice in found["token"]["fix"]
    assert github.token not in found["text"]


def test_an_external_database_is_examined_and_never_migrated(pawl, doctor, tmp_path, outside):
    home = {"PAWL_HOME": str(outside / "home")}
    url = pawl("db", "start", env=home).stdout.strip()

    def sql(statement, database="shared"):
        command = ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", f"{url}?dbname={database}", "-c", statement]
        return subprocess.check_output(command, text=True).strip()

    def examine(role):
        env = {"PATH": os.devnull, "PAWL_DATABASE_URL": f"{url}?dbname=shared&user={role}"}
        return doctor(env=env, status=3)["database"]

    try:
        sql("CREATE DATABASE shared", "postgres")
        sql("CREATE ROLE job LOGIN")
        assert examine("pawl")["status"] == "warning"
        assert "may not migrate" in examine("job")["detail"]
        assert sql("SELECT count(*) FROM pg_namespace WHERE nspname = 'pawl'") == "0"

        results = write_results(tmp_path / "a.json", {"a": 1})
        pawl("record", results, "--commit", "a" * 40, env={"PAWL_DATABASE_URL": f"{url}?dbname=shared"})
        assert "docs/database.md" in examine("job")["fix"]
        sql("GRANT USAGE ON SCHEMA pawl TO job; GRANT SELECT ON ALL TABLES IN SCHEMA pawl TO job")
        # Each fix is a statement that works.
        for status, lacking in (("problem", "INSERT ON pawl.runs"), ("warning", "UPDATE ON pawl.alerts")):
            found = examine("job")
            assert (found["status"], lacking in found["detail"]) == (status, True)
            sql(found["fix"])
        assert examine("job")["status"] == "ok"

        sql("ALTER ROLE job SET default_transaction_read_only = on")
        assert "read-only" in examine("job")["detail"]
        sql("UPDATE pawl.schema_version SET version = 999")
        assert "upgrade pawl" in examine("pawl")["fix"]
    finally:
        pawl("db", "stop", env=home)
