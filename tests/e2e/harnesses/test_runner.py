"""`pawl run` with workers and commands that misbehave."""

import contextlib
import json
import os
import pty
import signal
import subprocess

import pytest
from support import MISBEHAVING_WORKER, PAWL, data, is_running, wait_until


@pytest.fixture(autouse=True)
def _project(tmp_path):
    (tmp_path / "pawl.yml").write_text(
        f"benchmarks:\n  - worker: '{MISBEHAVING_WORKER}'\n    max_time: 30ms\n"
    )


def results(pawl, *arguments, **options):
    return data(pawl("run", *arguments, "--no-store", "--format", "json", **options))["results"]


def hanging_pids(folder):
    file = folder / "hanging.pids"
    wait_until(lambda: file.exists() and file.read_text().endswith("\n"))
    return file.read_text().split()


@pytest.mark.parametrize(
    ("name", "status", "reason"),
    [
        ("crashes", "failed", "SIGSEGV"),
        ("crashes", "failed", "about to crash"),
        ("throws", "failed", "no such tensor"),
        ("exits", "failed", "exited with status 0"),
        ("out_of_memory", "failed", "out of memory"),
        ("never_measures", "failed", "measure()"),
        ("optimised_away", "failed", "pawl::keep"),
        ("too_large", "skipped", "GiB of memory"),
        ("inaccurate[error=large]", "inaccurate", "past its bound"),
        ("inaccurate[error=nan]", "inaccurate", "not a finite number"),
    ],
)
def test_a_bad_case_gets_its_status_and_the_run_goes_on(pawl, name, status, reason):
    bad, good = results(pawl, name, "z_healthy", status=0 if status == "skipped" else 1)
    assert (bad["status"], good["status"]) == (status, "ok")
    assert reason in bad["reason"]


def test_a_hang_times_out_and_leaves_no_process(pawl, tmp_path):
    hung, good = results(pawl, "hangs", "z_healthy", "--timeout", "3s", status=1)
    assert (hung["status"], good["status"]) == ("timeout", "ok")
    wait_until(lambda: not any(map(is_running, hanging_pids(tmp_path))))


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_what_was_measured(pawl, tmp_path, environment, sent):
    command = [PAWL, "run", "*_healthy", "hangs", "--out", "kept.json"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.DEVNULL) as process:
        pids = hanging_pids(tmp_path)
        process.send_signal(sent)
        assert process.wait(60) == 130
    kept = json.loads((tmp_path / "kept.json").read_text())
    assert ([result["name"] for result in kept["results"]], kept["run"]["interrupted"]) == (
        ["a_healthy"],
        True,
    )
    assert {point["name"] for point in data(pawl("history", "--format", "json"))} == {"a_healthy"}
    wait_until(lambda: not any(map(is_running, pids)))


def test_a_case_keeps_its_samples_and_derives_rates(pawl):
    (result,) = results(pawl, "a_healthy")
    metrics = result["metrics"]
    time = metrics["time"]
    assert min(time["samples"]) <= time["value"] <= max(time["samples"])
    assert len(time["samples"]) >= 3
    assert metrics["bandwidth"]["value"] == pytest.approx(4000 / time["value"])
    assert metrics["flops"]["value"] == pytest.approx(1000 / time["value"])
    assert metrics["hits"] == {"unit": "count", "better": "higher", "value": 7, "exact": True}
    assert metrics["peak_memory"]["exact"] is False


def test_speedup_is_over_the_baseline_of_the_same_size(pawl):
    fast, slow = (result["metrics"] for result in results(pawl, "sized", "--param", "n=500"))
    assert fast["speedup"]["value"] == pytest.approx(slow["time"]["value"] / fast["time"]["value"])
    assert "speedup" not in slow


def test_the_accuracy_flags(pawl):
    assert results(pawl, "inaccurate*large*", "--tolerance", "0.6")[0]["status"] == "ok"
    assert len(results(pawl, "inaccurate", "z_healthy", "--exit-on-accuracy-failure", status=1)) == 1


def test_what_a_worker_prints_is_not_the_protocol(pawl):
    assert results(pawl, "talkative")[0]["status"] == "ok"


def test_secrets_reach_neither_workers_nor_builds(pawl, tmp_path):
    with (tmp_path / "pawl.yml").open("a") as config:
        config.write("build: env > build.env\n")
    names = ("GITHUB_TOKEN", "PAWL_DATABASE_URL", "PAWL_HUD_URL", "SLACK_WEBHOOK_URL", "HARMLESS")
    (result,) = results(pawl, "sees_secrets", env=dict.fromkeys(names, "hush"))
    assert result["metrics"]["secrets"]["value"] == 1
    assert [line for line in (tmp_path / "build.env").read_text().splitlines() if "hush" in line] == [
        "HARMLESS=hush"
    ]


def test_counts_on_the_stack_do_not_follow_the_environments_size(pawl):
    padded = (results(pawl, "stack_strings", env={"PAD": "x" * size}) for size in (1, 17, 33, 49, 2000, 3900))
    assert len({result["metrics"]["instructions"]["value"] for (result,) in padded}) == 1


def test_preparation_is_not_counted(pawl):
    (result,) = results(pawl, "prepared", "--measure", "instructions")
    assert 100 < result["metrics"]["instructions"]["value"] < 1000


def test_a_head_start_moves_no_count_and_ends_at_a_timed_case(pawl, tmp_path):
    worker = tmp_path / "logged.sh"
    worker.write_text(
        "#!/bin/sh\n"
        'case "$LD_PRELOAD" in *vgpreload*) kind=counted ;; *) kind=native ;; esac\n'
        f"echo +$kind >> log; '{MISBEHAVING_WORKER}'; echo -$kind >> log\n"
    )
    worker.chmod(0o755)
    counted = "  - {name: %s, measure: instructions}\n"
    entries = [counted % "throws", counted % "prepared", "  - a_healthy\n", counted % "stack_strings"]
    (tmp_path / "suite.yml").write_text("benchmarks:\n" + "".join(entries))
    (tmp_path / "pawl.yml").write_text("benchmarks: [{worker: logged.sh, suite: suite.yml, max_time: 30ms}]")

    failed, together, _, _ = results(pawl, status=1)
    log = (tmp_path / "log").read_text().split()
    assert log[-5:] == ["-counted", "+native", "-native", "+counted", "-counted"]
    assert failed["status"] == "failed"
    (alone,) = results(pawl, "prepared")
    assert together["metrics"]["instructions"]["value"] == alone["metrics"]["instructions"]["value"]


def test_shards_split_the_cases_without_overlap(pawl):
    def listed(*flags):
        return [json.dumps(case) for case in data(pawl("list", "--format", "json", *flags))]

    shards = [listed("--shard", f"{index}/3") for index in (1, 2, 3)]
    assert all(shards)
    assert sorted(case for shard in shards for case in shard) == sorted(listed())


def test_a_terminal_gets_a_bar_and_a_log_gets_lines(pawl, tmp_path, environment):
    log = pawl("run", "--tag", "good", "--no-store").stderr
    assert log.startswith("hardware:")
    assert "toolchain: compiler" in log
    assert "[2/2] z_healthy" in log
    assert "\x1b" not in log

    screen, terminal = pty.openpty()
    command = [PAWL, "run", "--tag", "good", "--no-store"]
    subprocess.run(command, cwd=tmp_path, env=environment | {"TERM": "xterm"}, stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while block := os.read(screen, 4096):
            shown += block
    os.close(screen)
    assert b"[##########..........] 1/2" in shown
    assert b" left" in shown


@pytest.mark.parametrize(
    ("command", "status", "reason"),
    [
        ("echo broken >&2; exit 4", "failed", "status 4; its last output: broken"),
        ("echo hello", "failed", "no readable results"),
        ("sleep 600", "timeout", "timeout of 1 s"),
    ],
)
def test_a_bad_command_is_a_failed_case(pawl, tmp_path, command, status, reason):
    (tmp_path / "pawl.yml").write_text(f"benchmarks:\n  - command: {command}\n    timeout: 1s\n")
    (result,) = results(pawl, status=1)
    assert result["status"] == status
    assert reason in result["reason"]


def test_a_failed_build_and_a_program_that_is_no_worker_are_exit_3(pawl, tmp_path):
    (tmp_path / "pawl.yml").write_text("build: exit 9\nbenchmarks: [{command: 'true'}]")
    assert "status 9" in pawl("run", status=3).stderr
    (tmp_path / "pawl.yml").write_text("benchmarks: [{worker: /bin/true}]")
    assert "command:" in pawl("run", status=3).stderr
