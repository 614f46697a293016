"""Two programs take turns, unless that would give a wrong ratio. The head always does thrice the work."""

import socket
import subprocess

import pytest
from harness_support import Compared, config_of, run
from python_support import write
from support import data, row_of
from tool_output import values_of

# It does the work that its first word names, for so many milliseconds, and prints what its clock says.
SOURCE = r"""#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
double now(clockid_t clock, bool is_raw = false) {
  timespec time;
  is_raw ? syscall(SYS_clock_gettime, clock, &time) : clock_gettime(clock, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}
void spin(double length) {
  const double end = now(CLOCK_THREAD_CPUTIME_ID) + length;
  while (now(CLOCK_THREAD_CPUTIME_ID) < end) for (volatile int step = 0; step < 5000; step = step + 1) {}
}
int main(int, char** words) {
  const std::string kind = words[1];
  const int length = std::atoi(words[2]);
  if (kind == "gpu") close(open(words[3], O_RDONLY));
  if (kind == "file") std::fclose(std::fopen(words[3], "w"));
  if (kind == "port") {
    const sockaddr_in address{AF_INET, htons(std::atoi(words[3])), {htonl(INADDR_LOOPBACK)}};
    if (bind(socket(AF_INET, SOCK_STREAM, 0), (const sockaddr*)&address, sizeof address) != 0) return 1;
  }
  if (kind == "group" && fork() != 0) return syscall(SYS_wait4, -1, 0, 0, 0) < 0;
  if (kind == "group") setpgid(0, 0);
  const double start = now(CLOCK_MONOTONIC, kind == "clock");
  if (kind == "sleep" || kind == "wait") spin(25);
  if (kind == "sleep") std::this_thread::sleep_for(std::chrono::milliseconds(length - 25));
  else if (kind == "wait") poll(nullptr, 0, length - 25);
  else if (kind == "thread") std::thread(spin, length).join();
  else spin(length);
  std::printf("name,value,unit\nwork,%f,ms\n", now(CLOCK_MONOTONIC, kind == "clock") - start);
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("turns")
    (folder / "a.cpp").write_text(SOURCE)
    subprocess.run(["c++", "a.cpp", "-pthread"], cwd=folder, check=True)
    return folder / "a.out"


def compare(pawl, repository, program, kind, word="", entry="command"):
    base = {
        "pawl.yml": config_of({"name": "work", entry: f"{program} {kind} $(cat length) {word}"}),
        "length": 30,
    }
    compared = Compared(pawl, repository, base, {"length": 90}, status=1)
    row = compared.rows["work"]
    # A clock that counted the stops would give the head 180 ms, and a wait that went on in them 58 ms.
    millisecond = 1e6 if row["unit"] == "ns" else 1
    assert 22 < row["base"] / millisecond < 55
    assert 67 < row["head"] / millisecond < 165
    return compared.log


@pytest.mark.parametrize("entry", ["command", "program"])
@pytest.mark.parametrize("kind", ["spin", "thread"])
def test_a_program_that_computes_takes_turns_and_keeps_its_times(pawl, repository, program, kind, entry):
    assert "not in turns" not in compare(pawl, repository, program, kind, entry=entry)


def test_both_sides_are_alive_at_once_and_only_one_runs(pawl, repository, outside):
    # A side notes the state of the other one, whose process it knows from a file.
    script = f"""echo $$ >> {outside}/$(cat side); state=none
for step in $(seq 30000); do :; done
for file in {outside}/base {outside}/head; do
  other=$(tail -1 $file 2>/dev/null) && [ "$other" != $$ ] && read -r _ _ state _ < /proc/$other/stat
done 2>/dev/null
echo $state >> {outside}/states; echo name,value,unit; echo work,$(cat cost),ms"""
    base = {"pawl.yml": config_of({"command": "bash a.sh"}), "a.sh": script, "side": "base", "cost": 10}
    Compared(pawl, repository, base, {"side": "head", "cost": 30}, status=1)
    assert "T" in (outside / "states").read_text().split()


@pytest.mark.parametrize("entry", ["command", "program"])
@pytest.mark.parametrize("kind", ["sleep", "wait", "group"])
def test_a_program_that_goes_on_while_it_is_stopped_gets_the_right_ratio(
    pawl, repository, program, kind, entry
):
    log = compare(pawl, repository, program, kind, entry=entry)
    assert ("as it sleeps" in log) == (kind == "sleep")


def test_a_clock_of_its_own_gets_the_right_ratio(pawl, repository, program):
    compare(pawl, repository, program, "clock")


def test_a_program_that_loads_a_gpus_driver_gets_the_right_ratio(pawl, repository, program, outside):
    (outside / "libcuda.so.1").touch()
    compare(pawl, repository, program, "gpu", outside / "libcuda.so.1")


def test_sides_that_share_a_file_get_the_right_ratio(pawl, repository, program, outside):
    compare(pawl, repository, program, "file", outside / "scratch")


def test_sides_that_share_a_port_get_the_right_ratio(pawl, repository, program):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    assert "as a side fails beside the other" in compare(pawl, repository, program, "port", port)


@pytest.mark.parametrize("kind", ["spin", "sleep"])
def test_two_commands_get_the_right_ratio(pawl, program, kind):
    commands = [f"{program} {kind} {length} > /dev/null" for length in (30, 90)]
    row = row_of(data(pawl("ab", "--commands", *commands, "--format", "json", status=1)), "time")
    assert 2 < 1 + row["change"] < 4


def test_a_program_is_timed_and_counted_under_one_name(pawl, tmp_path):
    entry = {"name": "sum", "program": "cksum pawl.yml"}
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
