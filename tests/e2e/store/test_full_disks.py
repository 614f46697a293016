"""Full and read-only disks, under the store and under every output."""

import contextlib
import json
import os
import resource
import shutil

import pytest
from fault_lab import MS_RDONLY, MS_REMOUNT, Pawl, mount, require_no_process
from fault_store import Ledger, Session
from fault_support import confined, with_own_mounts
from support import MISBEHAVING_WORKER, Repository, write_results

KIB, MIB = 2**10, 2**20
PAGE = resource.getpagesize()
CONFIG = "project: disks\nbenchmarks:\n  - command: cat given.json\n"


class Disk:
    def __init__(self, path, size):
        path.mkdir()
        mount(path, options=f"size={size}")
        self.path = path
        self.ballast = path / "ballast"

    def leave_free(self, size):
        self.clear()
        with self.ballast.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(self.path).free - size)

    def clear(self):
        self.ballast.unlink(missing_ok=True)

    @contextlib.contextmanager
    def read_only(self):
        mount(self.path, MS_REMOUNT | MS_RDONLY)
        yield
        mount(self.path, MS_REMOUNT)

    def files(self):
        found = (path for path in self.path.rglob("*") if path.is_file() and path != self.ballast)
        return {str(path.relative_to(self.path)): path.read_bytes() for path in found}


def project_in(folder, **variables):
    """Its one command reports 200 cases, so that every output is larger than a page."""
    pawl = Pawl(folder, **variables)
    (folder / "pawl.yml").write_text(CONFIG)
    write_results(folder / "given.json", {f"case_{number}": number + 1 for number in range(200)})
    return pawl


def error_of(result):
    """The message from its first line on, which must be pawl's own."""
    message = result.stderr[result.stderr.index("error: ") :]
    assert message.startswith("error: cannot "), message
    return message


@with_own_mounts
def test_a_store_that_does_not_fit_is_explained_and_made_once_there_is_room(tmp_path):
    disk = Disk(tmp_path / "disk", 128 * MIB)
    pawl, ledger = Pawl(tmp_path, PAWL_HOME=str(disk.path / "home")), Ledger(tmp_path)
    run = ledger.new_run()
    for free in (0, 4 * KIB, 8 * KIB, 1 * MIB, 20 * MIB):
        disk.leave_free(free)
        message = error_of(pawl("record", ledger.file(run), status=3))
        assert "free s" in message, message
        assert str(disk.path) in message
        require_no_process(seconds=0)
    disk.clear()
    ledger.record(pawl, run)
    ledger.read_back(pawl, run)
    assert (disk.path / "home/.gitignore").read_text() == "*\n"


@with_own_mounts
def test_a_store_whose_disk_fills_keeps_its_runs(tmp_path):
    disk = Disk(tmp_path / "disk", 128 * MIB)
    pawl, ledger = Pawl(tmp_path, PAWL_HOME=str(disk.path / "home")), Ledger(tmp_path)
    ledger.record(pawl, ledger.new_run())

    def fail_to_record(free):
        disk.leave_free(free)
        message = error_of(pawl("record", ledger.file(ledger.new_run()), status=3))
        assert "free some space" in message, message

    for free in (0, 4 * KIB, 16 * KIB, 64 * KIB):
        fail_to_record(free)
        require_no_process(seconds=0)
    disk.clear()
    with Session(pawl, pawl("db", "start").stdout.strip()) as session:
        fail_to_record(0)
        # The next write needs a new segment of the log, without which the server panics.
        disk.clear()
        session("SELECT pg_switch_wal()")
    fail_to_record(8 * MIB)
    pawl("db", "stop")
    disk.clear()
    ledger.record(pawl, ledger.new_run())
    with Session(pawl, pawl("db", "start").stdout.strip()) as session:
        assert ledger.audit(session) == {1, ledger.issued}
    pawl("db", "stop")

    with disk.read_only():
        assert "PAWL_HOME" in error_of(pawl("record", ledger.file(1), status=3))
        elsewhere = Pawl(tmp_path, PAWL_HOME=str(disk.path / "new"))
        assert "Read-only file system" in error_of(elsewhere("record", ledger.file(1), status=3))


@with_own_mounts
def test_every_output_is_whole_or_as_it_was(tmp_path, environment):
    disk = Disk(tmp_path / "disk", 16 * MIB)
    pawl = project_in(tmp_path / "project", XDG_CACHE_HOME=environment["XDG_CACHE_HOME"])
    repository = Repository(pawl.folder, environment)
    repository.git("init", "--quiet", "--initial-branch", "main")
    repository.commit()
    pawl("db", "start")
    pawl("run")
    out = disk.path / "out"
    for arguments in (
        ("run", "--no-store", "--out", out / "results.json"),
        ("run", "--no-store", "--output-json-for-dashboard", out / "hud.json"),
        ("plan", "--out", out / "plan.json"),
        ("ci", "--out", out),
        ("nightly", "--out", out),
        ("dashboard", out),
    ):
        pawl(*arguments)
        before = disk.files()
        with disk.read_only():
            message = error_of(pawl(*arguments, status=3))
        assert "Read-only file system" in message, message
        assert str(out) in message
        assert disk.files() == before
        if arguments[0] != "ci":  # It first removes its earlier output, which makes room.
            disk.leave_free(0)
            assert "No space left" in error_of(pawl(*arguments, status=3))
            assert disk.files() == before

        # Room for more and more of its files.
        pages = sum(len(content) // PAGE + 1 for content in before.values())
        for free in range(0, pages * PAGE, (pages // 4 + 1) * PAGE):
            shutil.rmtree(out, ignore_errors=True)
            disk.leave_free(free)
            process = pawl.start(*arguments)
            said = process.communicate()[1]
            assert process.returncode == 3 if free == 0 else process.returncode in (0, 3), said
            assert process.returncode == 0 or "No space left" in said, said
            for name, content in disk.files().items():
                assert name in before or name.startswith("out/data/"), name
                if name.endswith(".json"):
                    json.loads(content)
                elif name.endswith((".md", ".js", ".css", ".html")) and name in before:
                    assert content[-10:] == before[name][-10:] or name == "out/source.js", name
        shutil.rmtree(out, ignore_errors=True)
        disk.clear()
    pawl("db", "stop")


@with_own_mounts
def test_a_result_file_behind_a_link_survives_and_the_results_go_elsewhere(tmp_path):
    disk = Disk(tmp_path / "disk", MIB)
    pawl = project_in(tmp_path / "project")
    target = disk.path / "results.json"
    target.write_text("old")
    target.chmod(0o600)
    (pawl.folder / "link.json").symlink_to(target)
    disk.leave_free(4 * KIB)
    message = error_of(pawl("run", "--no-store", "--out", "link.json", status=3))
    assert disk.files() == {"results.json": b"old"}
    (kept,) = (pawl.folder / "home/results").glob("*.json")
    assert kept.name in message
    assert len(json.loads(kept.read_text())["results"]) == 200

    with disk.read_only():
        assert "Read-only" in error_of(
            pawl("run", "--visualize", "--plot-dir", disk.path / "plots", status=3)
        )

    disk.clear()
    pawl("run", "--no-store", "--out", "link.json")
    assert len(json.loads(target.read_text())["results"]) == 200
    assert target.stat().st_mode & 0o777 == 0o600


@with_own_mounts
def test_redirected_output_is_taken_back_where_it_does_not_fit(tmp_path):
    disk = Disk(tmp_path / "disk", MIB)
    summary = disk.path / "summary.md"
    pawl = project_in(tmp_path / "project")
    summary.write_text("x" * 4090)
    disk.leave_free(4 * KIB)
    for name, mode in (("new.csv", "w"), ("summary.md", "a")):
        with (disk.path / name).open(mode) as file:
            result = pawl("export", "given.json", "--format", "hud", output=file.fileno(), status=3)
        assert "standard output: No space left" in error_of(result)
    disk.leave_free(0)
    pawl.environment |= {"GITHUB_STEP_SUMMARY": str(summary), "RUNNER_ENVIRONMENT": "github-hosted"}
    del pawl.environment["PAWL_HOME"]
    assert "warning: cannot write to GITHUB_STEP_SUMMARY" in pawl("ci").stderr
    assert disk.files() == {"new.csv": b"", "summary.md": b"x" * 4090}


@confined
def test_a_full_standard_output_is_an_error_and_loses_no_results(tmp_path):
    pawl = project_in(tmp_path)
    with open("/dev/full", "w") as full:
        for arguments in (
            ("run", "--no-store", "--out", "kept.json"),
            ("compare", "given.json", "given.json", "--format", "json"),
            *(("export", "given.json", "--format", name) for name in ("json", "csv", "hud")),
            ("--help",),
        ):
            result = pawl(*arguments, output=full.fileno(), status=3)
            assert "standard output: No space left" in error_of(result)
    assert len(json.loads((tmp_path / "kept.json").read_text())["results"]) == 200


@confined
def test_a_limit_on_file_size_is_an_error_and_no_signal(tmp_path):
    pawl = project_in(tmp_path)
    resource.setrlimit(resource.RLIMIT_FSIZE, (KIB, KIB))
    assert "File too large" in error_of(pawl("run", "--no-store", "--out", "out/results.json", status=3))
    assert list((tmp_path / "out").iterdir()) == []


@pytest.mark.parametrize(
    "entry",
    [f"{{worker: '{MISBEHAVING_WORKER}'}}", "{name: prepared, command: /bin/true, measure: instructions}"],
    ids=["worker", "command"],
)
@with_own_mounts
def test_a_profile_that_does_not_fit_gives_no_count(tmp_path, entry):
    disk = Disk(tmp_path / "disk", MIB)
    pawl = Pawl(tmp_path, TMPDIR=str(disk.path))
    (tmp_path / "pawl.yml").write_text(f"benchmarks: [{entry}]")
    disk.leave_free(0)
    result = pawl("run", "prepared", "--measure", "instructions", "--no-store", status=3)
    assert "free some space, or set TMPDIR" in result.stderr
    assert disk.files() == {}
