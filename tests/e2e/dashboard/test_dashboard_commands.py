"""How `pawl dashboard` treats its folder, and `pawl serve` its requests."""

import json
import re
import resource
import signal
import subprocess
from urllib.parse import urlsplit

import pytest
from dashboard_history import get, request, serving
from support import NO_DATABASE, write_results


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_an_empty_store_gives_a_whole_site_and_says_what_to_run(pawl, tmp_path):
    assert "pawl run" in pawl("dashboard", "a b/site").stderr
    assert not (tmp_path / ".pawl").exists()
    files = contents(tmp_path / "a b" / "site")
    needed = re.findall(r'<(?:script|link)[^>]* (?:src|href)="([^"]+)"', files["index.html"].decode())
    assert "vendor/chart.js" in needed
    assert set(needed) <= files.keys()


def test_writing_again_drops_what_is_stale_and_keeps_the_users_files(pawl, outside):
    (outside / "data").mkdir()
    own = {"CNAME": b"perf.example.invalid", "data/notes.js": b"mine"}
    for name, content in own.items():
        (outside / name).write_bytes(content)
    pawl("dashboard", outside)
    first = contents(outside)
    # As an older pawl, and then one that was killed, would have left it.
    (outside / "old_view.js").write_text("stale")
    (outside / "data" / "0123456789ab").mkdir()
    (outside / "data" / "0123456789ab" / "index.js.12.part").write_text("half")
    beyond = outside.parent / f"{outside.name}-beyond.js"
    beyond.write_text("mine")
    with (outside / "pawl-site.txt").open("a") as listed:
        listed.write(f"old_view.js\r\ndata/0123456789ab\n../{beyond.name}\n{beyond}\n")
    pawl("dashboard", outside)
    second = contents(outside)
    assert own.items() <= second.items()
    assert beyond.exists()
    assert len(second) == len(first)
    assert {name for name in first if name.startswith("data/")} & second.keys() == {"data/notes.js"}
    assert len(list((outside / "data").iterdir())) == 2


@pytest.mark.parametrize("name", ["index.html", "data", "vendor/chart.js", "pawl-site.txt"])
def test_a_file_of_the_users_in_the_way_is_refused(pawl, outside, name):
    (outside / name).parent.mkdir(exist_ok=True)
    (outside / name).write_text("mine")
    assert f"{name}: " in pawl("dashboard", outside, status=2).stderr
    assert contents(outside) == {name: b"mine"}


def test_a_failure_leaves_the_old_site(pawl, outside):
    pawl("dashboard", outside)
    before = contents(outside)
    pawl("dashboard", outside, env=NO_DATABASE, status=3)
    assert contents(outside) == before

    def forbid_long_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    assert (
        "cannot write"
        in pawl("dashboard", outside, preexec_fn=forbid_long_files, restore_signals=False, status=3).stderr
    )
    assert contents(outside) == before


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("dashboard", "site", "--commits", "0"), "--commits"),
        (("dashboard", "file"), "it is a file"),
        (("serve", "--port", "70000"), "--port"),
        (("serve", "--host", " "), "--host"),
    ],
)
def test_bad_usage_is_named(pawl, tmp_path, arguments, complaint):
    (tmp_path / "file").touch()
    assert complaint in pawl(*arguments, status=2).stderr


def test_serve_answers_only_reads_by_a_known_host(pawl, tmp_path, environment):
    write_results(tmp_path / "run.json", {"work": 1}, commit="c1")
    pawl("record", "run.json")
    with serving(tmp_path, environment, "--allow-host", "Perf.example.invalid") as url:
        assert urlsplit(url).hostname == "127.0.0.1"
        page = request(url, "/")
        assert (page.status, page.headers["Content-Type"]) == (200, "text/html; charset=utf-8")
        assert "default-src 'self'" in page.headers["Content-Security-Policy"]
        assert b"<script" in page.body
        assert request(url, "/", Range="bytes=5-99999999").body == page.body
        assert b"Chart.js" in request(url, "/vendor/chart.js").body

        known = ("localhost:1", "[::1]:80", "127.0.0.1", "perf.example.invalid:443")
        for host in (*known, "other.example.invalid", "localhost.example.invalid", ""):
            for path in ("/", "/api/v1/overview"):
                assert request(url, path, Host=host).status == (200 if host in known else 403), host
        for method in ("POST", "PUT", "DELETE"):
            assert request(url, "/api/v1/overview", method).status == 405

        for path, status, complaint in [
            ("/run.json", 404, "no such page"),
            ("/../run.json", 404, "no such page"),
            ("/api/v1/overveiw", 404, "overview"),
            ("/api/v1/series/%ff%00", 404, "no series"),
            ("/api/v1/compare?base=c1", 400, "head=REV"),
            ("/api/v1/compare?base=c1&head=run.json", 400, "no run of 'run.json'"),
            ("/api/v1/details?commit=-", 400, "no run of '-'"),
        ]:
            reply = request(url, path)
            assert (reply.status, complaint in json.loads(reply.body)["error"]) == (status, True), path

        assert "--port" in pawl("serve", "--port", urlsplit(url).port, status=3).stderr
        assert get(url, "compare", base="c1", head="c1")["passed"]


def test_serve_outlives_a_lost_connection(pawl, tmp_path, environment):
    pawl("record", write_results(tmp_path / "run.json", {"work": 1}, commit="c1"))
    database = pawl("db", "start").stdout.strip()
    try:
        with serving(tmp_path, environment) as url:
            others = "backend_type = 'client backend' AND pid <> pg_backend_pid()"
            sql = f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}"
            subprocess.run(["psql", database, "--command", sql], check=True, capture_output=True)
            assert request(url, "/api/v1/overview").status == 503
            assert get(url, "overview")["series_count"] == 1
    finally:
        pawl("db", "stop")
