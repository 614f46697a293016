"""A store and a dump of the released pawl (f7beb7d, schema 4) open whole."""

import io
import json
import subprocess

import pytest
from postgres import Server, at, contents, psql_command, sql, usual_programs
from support import SOURCE, data

DUMP = SOURCE / "tests/e2e/dumps/schema-4.dump"
MIGRATIONS = sorted((SOURCE / "regress/store/migrations").glob("*.sql"))[:4]
GOOD, BAD = "9f2c" * 10, "b" * 40
HEADER = {"project": "acme", "branch": "main", "time": "2026-12-25T03:00:00Z", "hardware": {"name": "box"}}
WORK = {"name": "work", "params": {}, "status": "ok"}

DUMPED_RUN = {
    "pawl": 1,
    "run": HEADER | {"id": "first", "commit": GOOD},
    "results": [WORK | {"metrics": {"time": {"unit": "ns", "value": 1.5, "samples": [1, 2]}}}],
}
FULL_METRIC = {
    "unit": "ns",
    "better": "lower",
    "value": 3,
    "exact": False,
    "bound": 4,
    "samples": [0.1, 3, 1e300],
    "functions": [{"name": "main", "file": "main.cpp", "line": 12, "cost": 2.5}],
}
FULL_HEADER = {
    "id": "full",
    "commit": BAD,
    "hardware": {"name": "box", "cpu": "Xeon"},
    "toolchain": {"compiler": "g++ 12"},
    "pr": 7,
    "dirty": True,
    "interrupted": True,
    "merged_into": GOOD,
    "machine": "x86",
    "shard": "2/3",
    "plan": "abcd",
    "machines": 2,
    "selection": {"suites": ["pr"], "globs": ["w*"], "tags": ["short"], "params": {"dtype": "bf16"}},
}
FULL_RUN = {
    "pawl": 1,
    "run": HEADER | FULL_HEADER,
    "results": [
        WORK | {"suite": "pr", "tags": ["short"], "duration": 0.25, "metrics": {"time": FULL_METRIC}}
    ],
}
ALERT = {
    "pawl": 1,
    "id": "3f9a3f9a",
    "state": "acknowledged",
    "revision": 2,
    "opened": "2026-12-25T03:00:00Z",
    "closed": None,
    "good": GOOD,
    "bad": BAD,
    "commits": 1,
    "commit": BAD,
    "bisection": "one commit",
    "reason": "a fix is in review",
    "url": None,
    "series": [
        {
            "name": "work",
            "params": {},
            "hardware": "box",
            "metric": "time",
            "unit": "ns",
            "better": "lower",
            "before": 1.5,
            "after": 3,
            "change": 1,
            "evidence": "history",
            "good": GOOD,
            "bad": BAD,
        }
    ],
}

# These rows fill the tables and columns that the dump leaves empty, in the released pawl's encoding.
FURTHER_ROWS = f"""
INSERT INTO pawl.runs VALUES (
  DEFAULT, md5('full')::uuid, 1, 1, 'full', '{BAD}', 'main', '2026-12-25 03:00Z', now(), 7, true, true, 2, 3,
  '{{"cpu": "Xeon"}}', '{{"compiler": "g++ 12"}}', '["pr"]', '["w*"]', '["short"]', '{{"dtype": "bf16"}}',
  NULL, NULL, '["main", "main.cpp"]', '{GOOD}', 'x86', 'abcd', 2);
INSERT INTO pawl.results VALUES (2, 0, 1, 'ok', '', 'pr', '["short"]', 0.25);
INSERT INTO pawl.measurements
  VALUES (3, 2, 0, 1, false, false, 'ns', 'lower', 4, '{{0.1, 3, 1e300}}', '{{0, 1, 12, 2.5}}');
INSERT INTO pawl.runs VALUES (
  DEFAULT, md5('bad')::uuid, 1, 1, 'bad', '{GOOD}', 'main', now(), now(), NULL, false, false, NULL, NULL,
  '{{}}', '{{}}', '[]', '[]', '[]', '{{}}', now(), 'throttled', '[]');
INSERT INTO pawl.alerts VALUES (DEFAULT, 1, '{ALERT["id"]}', 'acknowledged', '{json.dumps(ALERT)}');
INSERT INTO pawl.deliveries VALUES (1, 'webhook', 2, 2, now());
UPDATE pawl.hardware SET last_reported_run = 1;
"""


@pytest.fixture(scope="module")
def server():
    with Server(usual_programs()) as started:
        yield started


@pytest.fixture
def old_store(server):
    """A database at schema 4 with the dump's rows. Only psql has touched it."""
    url = server.new_database()
    sql(url, "".join(file.read_text() for file in MIGRATIONS) + "UPDATE pawl.schema_version SET version = 4")
    dump = io.BytesIO(DUMP.read_bytes().partition(b"\n")[2])

    def next_block():
        block = dump.read(int.from_bytes(dump.read(4), "big"))
        dump.read(64)  # This skips the checksum.
        return block

    header = json.loads(next_block())
    for table in header["tables"]:
        copy = f"COPY pawl.{table['name']} FROM STDIN (FORMAT binary)"
        rows = b"".join(iter(next_block, b""))
        subprocess.run([*psql_command(url), "-c", copy], input=rows, env={}, check=True)
    sql(url, "".join(f"SELECT setval('pawl.{name}', {last});" for name, last in header["sequences"].items()))
    return url


def is_kept(old, new):
    """Whether `new` is `old`, but for the keys that a later version adds."""
    if isinstance(old, dict):
        return all(key in new and is_kept(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_kept, old, new))
    return old == new


def rows_of(url):
    tables = contents(url)
    del tables["schema_version"], tables["sequences"]
    return {
        name: sorted(map(json.loads, rows), key=lambda row: (row.get("id", 0), row.get("run_id", 0)))
        for name, rows in tables.items()
    }


def assert_dumped_run_lives_on(pawl, url):
    assert data(pawl("export", GOOD, env=at(url))) == DUMPED_RUN
    assert "1 already stored" in pawl("record", "-", input=json.dumps(DUMPED_RUN), env=at(url)).stderr
    later = DUMPED_RUN | {"run": HEADER | {"id": "later", "commit": "c" * 40}}
    pawl("record", "-", input=json.dumps(later), env=at(url))
    assert sql(url, "SELECT count(*) FROM pawl.series") == ["1"]


def test_a_store_opens_whole(pawl, old_store):
    sql(old_store, FURTHER_ROWS)
    before = rows_of(old_store)
    assert all(before.values()), "every table must have a row"

    assert data(pawl("export", BAD, env=at(old_store))) == FULL_RUN
    assert is_kept([ALERT], data(pawl("alerts", "--format", "json", env=at(old_store))))
    (withdrawn,) = data(pawl("withdraw", "--list", "--format", "json", env=at(old_store)))
    assert (withdrawn["run"], withdrawn["reason"]) == ("bad", "throttled")
    assert is_kept(before, rows_of(old_store))
    assert_dumped_run_lives_on(pawl, old_store)


def test_a_dump_restores_whole(pawl, server, old_store):
    url = server.new_database()
    pawl("db", "restore", DUMP, env=at(url))
    assert is_kept(rows_of(old_store), rows_of(url))
    assert_dumped_run_lives_on(pawl, url)
