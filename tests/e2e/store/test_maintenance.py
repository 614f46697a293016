"""`pawl db dump`, `restore`, `prune` and `migrate`, on private and external stores."""

import hashlib
import json
import os
import re
import resource
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from postgres import (
    Server,
    at,
    contents,
    holding,
    major_of,
    other_programs,
    sql,
    usual_programs,
    waiting_session,
)
from support import PAWL, SOURCE, Repository, clean_environment, data, pull_request_event
from webhook_stand_in import WebhookStandIn

MIGRATIONS = sorted((SOURCE / "regress/store/migrations").glob("*.sql"))
KNOWN = len(MIGRATIONS)
AWKWARD = 'it\'s "é"\t\\N\n\0😀'
STEP = 4  # The place of the commit that regresses.


def run_text(name, commit, days, work=1000, case="work", **run):
    time = (datetime.now(UTC) - timedelta(days=days)).isoformat()
    header = {"id": name, "project": "acme", "commit": commit, "branch": "main", "time": time}
    results = [
        {"name": case, "metrics": {"instructions": {"unit": "count", "value": work}}},
        {
            "name": AWKWARD,
            "metrics": {"time": {"unit": "ns", "value": 1 / 3, "samples": [0.1, 1 / 3, 1e300]}},
        },
    ]
    return json.dumps({"pawl": 1, "run": header | {"hardware": {"name": "box"}} | run, "results": results})


@pytest.fixture(scope="module")
def server():
    with Server(usual_programs()) as started:
        sql(started.url("postgres"), "CREATE ROLE owner LOGIN; CREATE ROLE reader LOGIN")
        yield started


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A private store with a row in every table, its repository, and its dump."""
    folder = tmp_path_factory.mktemp("history")
    variables = clean_environment(folder, tmp_path_factory.mktemp("cache"))

    def pawl(*arguments, text=None):
        return subprocess.check_output([PAWL, *arguments], cwd=folder, env=variables, input=text, text=True)

    repository = Repository(folder, variables)
    repository.git("init", "--quiet", "--initial-branch", "main")
    config = {"pawl.yml": "project: acme\nreceivers: [{type: webhook}]\n"}
    main = [repository.commit(config) for _ in range(8)]
    repository.branch("topic", main[1])
    old, revived, recent = (repository.commit() for _ in range(3))
    repository.switch("main")
    pull = {"pr": 7, "branch": "topic"}
    runs = [run_text(f"main{i}", c, 500 - i, 1000 if i < STEP else 2000) for i, c in enumerate(main)]
    runs += [
        run_text("old", old, 200, case="abandoned", hardware={"name": "borrowed"}, **pull),
        run_text("revived-first", revived, 200, case="only-then", **pull),
        run_text("revived-again", revived, 1, **pull),
        run_text("recent", recent, 10, 3000, **pull),
        run_text("merged", main[6], 200, case="only-in-the-pull-request", **pull),
        run_text("dirty", main[2], 200, dirty=True),
        run_text("dirty-evidence", main[STEP], 200, dirty=True),
        run_text("withdrawn", main[7], 20, 9000),
        run_text("foreign", "f" * 40, 200, project="other", **pull),
    ]
    url = pawl("db", "start").strip()
    try:
        for text in runs:
            pawl("record", "-", text=text)
        pawl("withdraw", "withdrawn", "--reason", "throttled")
        with WebhookStandIn() as hooks:
            variables |= hooks.environment()
            pawl("nightly")
        proof = """'{"pawl": 1, "base": {"commit": "none"}, "rows": []}'"""
        sql(url, f"INSERT INTO pawl.verdicts SELECT id, {proof} FROM pawl.runs")
        # As a recording that failed leaves it.
        sql(url, "SELECT nextval(pg_get_serial_sequence('pawl.runs', 'id'))")
        dump = tmp_path_factory.mktemp("dump") / "pawl.dump"
        pawl("db", "dump", dump)
        stored = contents(url)
    finally:
        pawl("db", "stop")
    assert all(stored.values()), "every table must have a row"
    return SimpleNamespace(folder=folder, dump=dump, stored=stored, judged=[*main, revived, recent], old=old)


@pytest.fixture
def restored(pawl, server, history):
    url = server.new_database("owner")
    pawl("db", "restore", history.dump, env=at(url))
    return url


@contextmanager
def private(pawl, env=None):
    try:
        yield pawl("db", "start", env=env).stdout.strip()
    finally:
        pawl("db", "stop", env=env)


def make_schema(url, version):
    script = "".join(file.read_text() for file in MIGRATIONS[:version])
    sql(url, f"{script}UPDATE pawl.schema_version SET version = {version}")


def verdicts(pawl, history, url):
    def printed(*arguments):
        return data(pawl(*arguments, "--format", "json", cwd=history.folder, env=at(url), status=None))

    return [printed("alerts", "--all"), *(printed("check", commit) for commit in history.judged)]


def test_private_to_external_and_back(pawl, history, restored, environment, tmp_path):
    assert contents(restored) == history.stored
    pipe = subprocess.run(
        [
            "bash",
            "-o",
            "pipefail",
            "-c",
            'PAWL_DATABASE_URL=$1 "$0" db dump - | "$0" db restore -',
            PAWL,
            restored,
        ],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert "restored 17 runs, 34 measurements and 1 alert of 2 projects to the private store" in pipe.stderr
    with private(pawl) as url:
        assert contents(url) == history.stored
        pawl("record", "-", input=run_text("next", "a" * 40, 0, case="new", project="third"))
        assert sql(url, "SELECT id FROM pawl.runs WHERE name = 'next'") == ["19"]


def test_across_major_versions_both_ways(pawl, server, history):
    with Server(other_programs()) as other:
        there = other.new_database()
        pawl("db", "restore", history.dump, env=at(there))
        assert contents(there) == history.stored
        pawl("db", "dump", "back.dump", env=at(there))
        back = server.new_database()
        pawl("db", "restore", "back.dump", env=at(back))
        assert contents(back) == history.stored
        assert verdicts(pawl, history, there) == verdicts(pawl, history, back)


def test_a_private_store_of_another_major_version_is_refused_with_a_way_that_works(pawl, history, tmp_path):
    programs = other_programs()
    if Path(f"/usr/lib/postgresql/{major_of(programs)}/bin").exists():
        pytest.skip("pawl would find the other version by itself")
    with_other = {"PATH": f"{programs}:{os.environ['PATH']}"}
    pawl("db", "restore", history.dump, env=with_other)
    store = tmp_path / ".pawl/store"

    def files():
        return {f: (f.stat().st_mtime_ns, f.stat().st_ctime_ns) for f in (store / "server").rglob("*")}

    before = files()
    for command in (["history"], ["db", "dump", "x"], ["db", "migrate"], ["db", "restore", history.dump]):
        message = pawl(*command, status=3).stderr
        assert f"in {store} needs the PostgreSQL {major_of(programs)} server" in message
    assert files() == before

    assert "bin folder first on the PATH" in message
    dump, restore = (command.split() for command in re.findall(r"`pawl (.*?)`", message))
    pawl(*dump, env=with_other)
    shutil.move(store, tmp_path / "away")
    pawl(*restore)
    with private(pawl) as url:
        assert sql(url, "SHOW server_version")[0].startswith(f"{major_of(usual_programs())}.")
        assert contents(url) == history.stored


def test_a_store_too_new_is_refused_with_a_way_that_works(pawl, server, history, restored):
    sql(restored, f"UPDATE pawl.schema_version SET version = {KNOWN + 1}")
    before = contents(restored)
    for command in (["dump", "x"], ["restore", history.dump], ["prune"], ["migrate"]):
        message = pawl("db", *command, env=at(restored), status=3).stderr
        assert "upgrade pawl, or set PAWL_DATABASE_URL to a new database and run `pawl db restore`" in message
    assert contents(restored) == before
    new = server.new_database()
    pawl("db", "restore", history.dump, env=at(new))
    assert contents(new) == history.stored


def test_a_dump_is_of_one_moment_and_a_reader_may_take_it(pawl, server, history, restored):
    sql(restored, "GRANT USAGE ON SCHEMA pawl TO reader; GRANT SELECT ON ALL TABLES IN SCHEMA pawl TO reader")
    names = [f"case{i}" for i in range(2000)]
    wide = json.loads(run_text("wide", "a" * 40, 0))
    wide["results"] = [wide["results"][0] | {"name": name} for name in names]
    pawl("record", "-", input=json.dumps(wide), env=at(restored))
    before = contents(restored)
    variables = {**at(restored.replace("owner@", "reader@")), "PATH": os.environ["PATH"]}
    with subprocess.Popen([PAWL, "db", "dump", "-"], cwd=history.folder, env=variables, stdout=-1) as dump:
        # It has begun, and is held up by the pipe with most tables still to read.
        start = dump.stdout.read(1000)
        pawl("record", "-", input=run_text("meanwhile", "b" * 40, 0, case="late"), env=at(restored))
        assert dump.poll() is None
        (history.dump.parent / "moment.dump").write_bytes(start + dump.stdout.read())
    copy = server.new_database()
    pawl("db", "restore", history.dump.parent / "moment.dump", env=at(copy))
    assert contents(copy) == before


def test_a_dump_that_fails_leaves_the_old_file_and_no_other(pawl, restored, outside):
    file = outside / "pawl.dump"
    file.write_text("yesterday's")

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    failed = pawl("db", "dump", file, env=at(restored), preexec_fn=limit_file_size, status=3)
    assert f"cannot write {file}" in failed.stderr
    assert [entry.read_text() for entry in outside.iterdir()] == ["yesterday's"]


def test_a_bad_dump_changes_nothing(pawl, server, history, environment, tmp_path):
    whole = history.dump.read_bytes()
    flipped = bytearray(whole)
    flipped[-200] ^= 1
    url = server.new_database()
    pawl("db", "migrate", env=at(url))
    empty = contents(url)
    for content, complaint in [
        (whole[:-1], "cut short"),
        (flipped, "damaged"),
        (whole + b"\n", "goes on after its end"),
        (b"", "empty"),
        (whole.replace(b"dump 1", b"dump 2", 1), "upgrade pawl"),
        (b"PGDMP\x01", "pg_restore"),
        (b'{"pawl": 1}', "not a dump"),
    ]:
        (tmp_path / "bad.dump").write_bytes(content)
        assert complaint in pawl("db", "restore", "bad.dump", status=2).stderr
        assert not (tmp_path / ".pawl").exists()
        # From a pipe, the fault shows only when most rows are in.
        piped = subprocess.run(
            [PAWL, "db", "restore", "-"],
            cwd=tmp_path,
            env=environment | at(url),
            input=content,
            capture_output=True,
            check=False,
        )
        assert (piped.returncode, complaint.encode() in piped.stderr) == (2, True)
    assert contents(url) == empty


def test_a_restore_never_replaces_data_not_even_a_run_on_its_way_in(pawl, server, history, restored):
    assert "already holds data" in pawl("db", "restore", history.dump, env=at(restored), status=2).stderr
    assert contents(restored) == history.stored

    url = server.new_database()
    pawl("db", "migrate", env=at(url))
    insert = "INSERT INTO pawl.projects VALUES (99, md5('late')::uuid, 'late')"
    with ThreadPoolExecutor() as pool, holding(url, insert):
        restoring = pool.submit(pawl, "db", "restore", history.dump, env=at(url), status=2)
        waiting_session(url)
    assert "already holds data" in restoring.result().stderr
    assert sql(url, "SELECT name FROM pawl.projects") == ["late"]


def test_a_column_of_ones_own_is_dumped_and_restored_as_the_message_says(pawl, server, restored):
    addition = 'ALTER TABLE pawl.runs ADD "a ""note""" text'
    sql(restored, f'{addition}; UPDATE pawl.runs SET "a ""note""" = name')
    pawl("db", "dump", "own.dump", env=at(restored))
    url = server.new_database()
    assert 'pawl.runs.a "note" (text)' in pawl("db", "restore", "own.dump", env=at(url), status=2).stderr
    pawl("db", "migrate", env=at(url))
    sql(url, addition)
    pawl("db", "restore", "own.dump", env=at(url))
    assert contents(url) == contents(restored)


def digest(*names):
    message = "".join(f"{len(name)}:{name}" for name in names)
    return hashlib.sha256(message.encode()).hexdigest()[:32]


@pytest.mark.parametrize("version", range(1, KNOWN))
def test_an_older_schema_is_dumped_as_it_is_and_migrates_alike_in_place_and_on_restore(pawl, server, version):
    old = server.new_database("owner")
    make_schema(old, version)
    sql(
        old,
        f"""INSERT INTO pawl.projects (digest, name) VALUES ('{digest("acme")}', 'acme');
        INSERT INTO pawl.hardware (digest, project_id, name) VALUES ('{digest("acme", "box")}', 1, 'box');
        INSERT INTO pawl.cases VALUES (DEFAULT, '{digest("acme", "a", "1")}', 1, 'a', '{{}}', 1, 'a');
        INSERT INTO pawl.series VALUES (DEFAULT, md5('series')::uuid, 1, 1, 'time');
        INSERT INTO pawl.runs VALUES (DEFAULT, '{digest("acme", "old")}', 1, 1, 'old', 'c', 'main',
            now(), now(), NULL, false, false, NULL, NULL, '{{}}', '{{}}', '[]', '[]', '[]', '{{}}');
        INSERT INTO pawl.results VALUES (1, 0, 1, 'ok', '', '', '[]');
        INSERT INTO pawl.measurements VALUES (1.5, 1, 0, 1, true, NULL, 'ns', NULL, NULL, '{{1, 2}}')""",
    )
    pawl("db", "dump", "old.dump", env=at(old))
    upgrade = f"from schema version {version} to {KNOWN}"
    assert upgrade in pawl("db", "migrate", "--dry-run", env=at(old)).stderr
    assert sql(old, "SELECT version FROM pawl.schema_version") == [str(version)]
    assert upgrade in pawl("db", "migrate", env=at(old)).stderr
    assert "needs no migration" in pawl("db", "migrate", env=at(old)).stderr
    migrated = contents(old)

    bare, prepared = server.new_database("owner"), server.new_database("owner")
    pawl("db", "migrate", env=at(prepared))
    sql(prepared, "GRANT USAGE ON SCHEMA pawl TO reader; GRANT SELECT ON ALL TABLES IN SCHEMA pawl TO reader")
    for url in (bare, prepared):
        assert upgrade in pawl("db", "restore", "old.dump", env=at(url)).stderr
        assert contents(url) == migrated
    reader = at(prepared.replace("owner@", "reader@"))
    assert [point["value"] for point in data(pawl("history", "--format", "json", env=reader))] == [1.5]


def test_prune(pawl, history, restored):
    def prune(*flags):
        done = pawl("db", "prune", "--format", "json", *flags, cwd=history.folder, env=at(restored))
        return {row["run"]: (row["drops"], row["measurements"], row["samples"]) for row in data(done)}

    def names(table):
        return set(sql(restored, f"SELECT name FROM pawl.{table}"))

    before, runs = verdicts(pawl, history, restored), names("runs")
    assert {verdict["passed"] for verdict in before[1:]} == {True, False}
    # The alert's two commits and the branch's newest keep their samples.
    expected = {f"main{i}": ("samples", 1, 3) for i in range(7) if i not in (STEP - 1, STEP)}
    expected["old"] = ("run", 2, 3)
    assert prune("--dry-run") == expected
    assert contents(restored) == history.stored
    assert prune() == expected
    assert prune() == {}
    assert verdicts(pawl, history, restored) == before
    assert names("runs") == runs - {"old"}
    assert not {"abandoned", "borrowed"} & (names("cases") | names("hardware"))
    bare = "SELECT run FROM pawl.flat WHERE metric = 'time' AND samples IS NULL AND value = 1 / 3::float8"
    assert set(sql(restored, bare)) == set(expected) - {"old"}
    assert sql(
        restored, "SELECT count(*) FROM pawl.measurements UNION SELECT count(*) FROM pawl.results"
    ) == ["32"]

    assert set(prune("--dirty", "--all-projects")) == {"dirty", "foreign"}
    assert verdicts(pawl, history, restored) == before
    prune("--dirty", "--keep-pr-days", "0", "--keep-sample-days", "0")
    assert names("runs") == {*(f"main{i}" for i in range(8)), "merged", "dirty-evidence", "withdrawn"}


def test_prune_leaves_a_users_own_table_alone(pawl, history, restored):
    sql(restored, "CREATE TABLE pawl.saved AS TABLE pawl.measurements")
    pawl("db", "prune", cwd=history.folder, env=at(restored))
    after = contents(restored)
    assert after["saved"] == history.stored["measurements"] != after["measurements"]


def test_prune_gives_way_to_a_run_that_arrives_meanwhile(pawl, history, restored):
    with ThreadPoolExecutor() as pool, holding(restored, "SELECT FROM pawl.measurements FOR UPDATE"):
        pruning = pool.submit(pawl, "db", "prune", cwd=history.folder, env=at(restored), status=3)
        waiting_session(restored)
        pawl("record", "-", input=run_text("rerun", history.old, 0, pr=7), env=at(restored))
    assert "needs the run old" in pruning.result().stderr
    assert set(contents(restored)["measurements"]) > set(history.stored["measurements"])


def test_only_an_owner_outside_a_pull_request_changes_a_shared_store(
    pawl, server, history, restored, outside
):
    event = pull_request_event(outside, 7, "a" * 40, "b" * 40)
    for command in (["migrate"], ["prune"], ["restore", history.dump]):
        assert "pull request's job" in pawl("db", *command, env=at(restored) | event, status=3).stderr
    assert (
        "did you mean 'acme'" in pawl("db", "prune", "--project", "acne", env=at(restored), status=2).stderr
    )
    stranger = at(server.new_database("owner").replace("owner@", "reader@"))
    assert "database's owner" in pawl("db", "migrate", env=stranger, status=3).stderr
    assert "nothing to dump" in pawl("db", "dump", "x", env=stranger, status=2).stderr
    assert contents(restored) == history.stored


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["dump"], "name the dump's file"),
        (["dump", "x"], "there is no store"),
        (["dump", "x", "--project", "acme"], "every project"),
        (["restore", "x", "--dry-run"], "does not take it"),
        (["restore", "absent"], "cannot read absent"),
        (["restore", "."], "Is a directory"),
        (["prune", "90"], "takes no file"),
        (["prune", "--keep-pr-days", "-1"], "not a number of days"),
        (["prune", "--keep-sample-days", "1y"], "not a number of days"),
        (["migrate"], "there is no store"),
    ],
)
def test_mistakes(pawl, tmp_path, arguments, complaint):
    assert complaint in pawl("db", *arguments, status=2).stderr
    assert not list(tmp_path.iterdir())
