"""Two programs take turns, unless that would give a wrong ratio."""

import socket
import statistics
import subprocess

import pytest
from harness_support import Compared, config_of, run
from python_support import write
from support import data, row_of
from tool_output import values_of

# It computes for 30 ms, and does what its first word names. It prints the cost in its second word, but only
# if it was never stopped, so that no test depends on how quiet the machine is.
SOURCE = r"""#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
volatile std::sig_atomic_t stops;
double now(clockid_t clock, bool is_raw = false) {
  timespec time;
  is_raw ? syscall(SYS_clock_gettime, clock, &time) : clock_gettime(clock, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}
void spin(double length, int most_stops) {
  const double end = now(CLOCK_THREAD_CPUTIME_ID) + length;
  while (now(CLOCK_THREAD_CPUTIME_ID) < end && stops < most_stops)
    for (volatile int step = 0; step < 5000; step = step + 1) {}
}
int main(int, char** words) {
  const std::string kind = words[1];
  std::signal(SIGCONT, [](int) { stops = stops + 1; });
  if (kind == "gpu") close(open(words[3], O_RDONLY));
  if (kind == "file") std::fclose(std::fopen(words[3], "w"));
  if (kind == "port") {
    const sockaddr_in address{AF_INET, htons(std::atoi(words[3])), {htonl(INADDR_LOOPBACK)}};
    if (bind(socket(AF_INET, SOCK_STREAM, 0), (const sockaddr*)&address, sizeof address) != 0) return 1;
  }
  if (kind == "group") {
    if (const pid_t child = fork(); child != 0) syscall(SYS_wait4, child, 0, 0, 0);
    else { setpgid(0, 0); spin(30, 999); _exit(0); }
  }
  const double start = now(CLOCK_MONOTONIC, kind == "clock"), raw = now(CLOCK_MONOTONIC, true);
  if (kind == "spin") spin(30, 6);
  if (kind == "thread") std::thread(spin, 30, 6).join();
  if (stops >= 6 && (kind == "spin" || kind == "thread")) {
    FILE* log = std::fopen(words[3], "a");
    std::fprintf(log, "%f %f\n", now(CLOCK_MONOTONIC) - start, now(CLOCK_MONOTONIC, true) - raw);
    std::fclose(log);
  }
  spin(30, 999);
  if (kind == "sleep") std::this_thread::sleep_for(std::chrono::milliseconds(3));
  if (kind == "wait") for (double end = now(CLOCK_MONOTONIC, true) + 40; now(CLOCK_MONOTONIC, true) < end;)
    poll(nullptr, 0, 5);
  const bool may_stop = kind == "spin" || kind == "thread";
  std::printf("name,value,unit\nwork,%s,ms\n", stops == 0 || may_stop ? words[2] : "1");
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("turns")
    (folder / "a.cpp").write_text(SOURCE)
    subprocess.run(["c++", "a.cpp", "-pthread"], cwd=folder, check=True)
    return folder / "a.out"


def change_of(pawl, repository, program, kind, word=""):
    base = {"pawl.yml": config_of({"command": f"{program} {kind} $(cat cost) {word}"}), "cost": 30}
    return Compared(pawl, repository, base, {"cost": 90}, status=1).rows["work"]["change"]


def check_clocks(log):
    """Each line has the time of some turns by the program's clock, and by the kernel's."""
    times = [tuple(map(float, line.split())) for line in log.read_text().splitlines()]
    assert 0.2 < statistics.median(own / real for own, real in times) < 0.8


@pytest.mark.parametrize("kind", ["spin", "thread"])
def test_a_program_that_computes_takes_turns_and_its_clock_leaves_the_stops_out(
    pawl, repository, program, outside, kind
):
    assert change_of(pawl, repository, program, kind, outside / "log") == pytest.approx(2)
    check_clocks(outside / "log")


@pytest.mark.parametrize("kind", ["sleep", "wait", "group", "clock", "gpu", "file", "port"])
def test_a_program_that_turns_do_not_suit_runs_whole(pawl, repository, program, outside, kind):
    (outside / "libcuda.so.1").touch()
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        words = {"gpu": outside / "libcuda.so.1", "file": outside / "scratch", "port": free.getsockname()[1]}
    assert change_of(pawl, repository, program, kind, words.get(kind, "")) == pytest.approx(2)


def test_two_commands_take_turns(pawl, program, outside):
    once = f"{program} spin 1 {outside}/log; "
    row = row_of(data(pawl("ab", "--commands", once, 5 * once, "--format", "json", status=1)), "time")
    assert row["change"] > 1
    check_clocks(outside / "log")


def test_a_program_that_pawl_times_is_paired(pawl, repository):
    base = {
        "pawl.yml": config_of({"name": "nap", "program": "sleep $(cat length)", "max_time": "50ms"}),
        "length": 0.01,
    }
    assert Compared(pawl, repository, base, {"length": 0.1}, status=1).verdicts == {
        "nap": ("regressed", "paired")
    }


def test_a_program_is_timed_and_counted_under_one_name(pawl, tmp_path):
    entry = {"name": "sum", "program": "cp pawl.yml {output}"}
    write(
        tmp_path, {"pawl.yml": config_of(entry | {"max_time": "20ms"}, entry | {"measure": "instructions"})}
    )
    result = data(pawl("run", "--no-store", "--format", "json"))
    assert {(case["name"], metric) for case in result["results"] for metric in case["metrics"]} == {
        ("sum", "time"),
        ("sum", "instructions"),
    }


def test_a_tool_may_write_its_results_to_a_file(pawl, tmp_path):
    command = "echo '{not results'; printf 'name,value,unit\\nwork,5,ms\\n' > {output}"
    write(tmp_path, {"pawl.yml": config_of({"command": command})})
    assert values_of(run(pawl)["work"]) == {"time": 5}


def test_a_selection_reaches_the_filter(pawl, tmp_path):
    command = "echo name,value,unit; printf '%s,5,ms\\n' sort sum | grep -E {filter} | tee printed"
    write(tmp_path, {"pawl.yml": config_of({"command": command})})
    assert list(run(pawl, "so*")) == ["sort"]
    assert (tmp_path / "printed").read_text() == "sort,5,ms\n"
