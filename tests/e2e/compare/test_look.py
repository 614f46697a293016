"""The look finds the cases that a change leaves alone, and none of its holes lets a regression through."""

import shutil
import subprocess

import pytest
from harness_support import Compared, config_of
from python_support import use_python
from support import BUILD, SOURCE

SAME = ("unchanged", "same_code")
REGRESSED = ("regressed", "paired")

# Each case reports the time that its function returns, so that no test depends on how quiet the machine is.
GOOGLE_MAIN = """#include <benchmark/benchmark.h>
double touched(), other();
template <double (*Work)()> void run(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(Work() / 1e6);
}
BENCHMARK(run<touched>)->Name("touched")->UseManualTime();
BENCHMARK(run<other>)->Name("other")->UseManualTime();
BENCHMARK_MAIN();
"""
SDK_MAIN = """#include <pawl/benchmark.h>
double touched(), other();
void first(pawl::State& state) { state.measure([] { pawl::keep(touched()); }); }
void second(pawl::State& state) { state.measure([] { pawl::keep(other()); }); }
PAWL_BENCHMARK(first);
PAWL_BENCHMARK(second);
"""
PRELUDE = """#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
[[gnu::noinline]] double spin(int n) { for (int at = 0; at < n; ++at) asm volatile(""); return n; }
double other() { return spin(1000); }
"""
# The function `touched` of each takes COST, which is 1000 at the base and 1050 at the head.
HOLES = {
    "a constant": "double touched() { return COST; }",
    "a table": "double table[] = {1, COST}, *volatile place = table; double touched() { return place[1]; }",
    "a rare path": "int calls; double touched() { return ++calls % 20 ? 1000 : spin(20 * COST - 19000); }",
    "a function on a rare path": """[[gnu::noipa]] double flush() { return 20 * COST - 19000; }
        int calls; double touched() { return ++calls % 20 ? 1000 : flush(); }""",
    "another thread": """void* work(void* cost) { *(double*)cost = spin(COST); return 0; }
        double touched() { pthread_t id; double cost; pthread_create(&id, 0, work, &cost);
                           pthread_join(id, 0); return cost; }""",
    "code that Valgrind cannot run": """#include <valgrind/valgrind.h>
        [[gnu::noinline]] double wide() {
          if (getpid() == 0) asm volatile("vpxord %zmm0, %zmm0, %zmm0");
          return COST;
        }
        double touched() { return RUNNING_ON_VALGRIND ? 1000 : wide(); }""",
    "generated code": """int (*generate())() {
          unsigned char code[] = {0xB9, 0, 4, 0, 0, 0xE2, 0xFE, 0xB8, COST % 256, COST / 256, 0, 0, 0xC3};
          void* page = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
          return (int (*)())memcpy(page, code, sizeof code);
        }
        int (*generated)() = generate(); double touched() { return generated(); }""",
    "data from the set-up": """struct { double cost; long step; } data; volatile char bytes[1 << 20];
        [[gnu::constructor]] void set_up() { data = {COST, COST == 1000 ? 1 : 1024}; }
        double touched() { for (int at = 0; at < 1024; ++at) bytes[at * data.step] = 1;
                           return data.cost; }""",
}
READS_FILE = """double read_cost() { double cost; fscanf(fopen("cost", "r"), "%lf", &cost); return cost; }
double cost = read_cost(); double touched() { return cost; }"""
# The size of a file that is never opened stands in for where the linker puts things.
HAS_PLACEMENT = """double size() { struct stat file; stat("layout", &file); return file.st_size; }
double cost = size(); double touched() { return cost; }"""
DEAD_CODE = 'void dead() { asm volatile(".skip 333, 0x90"); }\n'


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("look")
    for name, text in {"google": GOOGLE_MAIN, "sdk": SDK_MAIN}.items():
        (folder / f"{name}.cpp").write_text(text)
        command = ["c++", "-std=c++20", "-c", f"-I{SOURCE}/sdk/include", f"{name}.cpp"]
        subprocess.run(command, cwd=folder, check=True)
    return folder


@pytest.fixture
def native(pawl, repository, objects):
    def compare(code, change, files=None, is_sdk=False, keys=None, **options):
        libraries = (
            f"{objects}/sdk.o -L{BUILD}/lib -lpawl_benchmark_main -lpawl_benchmark"
            if is_sdk
            else f"{objects}/google.o -lbenchmark"
        )
        entry = {"worker" if is_sdk else "google_benchmark": "program", "max_time": "20ms"}
        config = config_of(
            entry, build=f"c++ -O1 -w dead.cpp work.cpp {libraries} -o program", **(keys or {})
        )
        base = {"pawl.yml": config, "dead.cpp": "", "work.cpp": PRELUDE + code.replace("COST", "1000")}
        if isinstance(change, int):
            change = {"work.cpp": PRELUDE + code.replace("COST", str(change))}
        compared = Compared(pawl, repository, base | (files or {}), change, **options)
        compared.verdicts = {name.split("[")[0]: verdict for name, verdict in compared.verdicts.items()}
        return compared

    return compare


def test_only_the_touched_case_is_timed_in_full(native):
    compared = native("double touched() { return spin(COST); }", 1050, status=1)
    assert compared.verdicts == {"touched": REGRESSED, "other": SAME}
    assert compared.same_by_look == 1


def test_code_that_has_only_moved_is_the_same(native):
    compared = native(HOLES["a table"], {"dead.cpp": DEAD_CODE}, status=0)
    assert compared.verdicts == {"touched": SAME, "other": SAME}
    assert compared.same_by_look == 2


def test_an_edit_to_the_docs_needs_no_look(native):
    compared = native(HOLES["a constant"], {"README.md": "Fast."}, status=0)
    assert compared.verdicts == {"touched": SAME, "other": SAME}
    assert "looking" not in compared.log


@pytest.mark.parametrize("hole", HOLES)
def test_a_small_regression_in_a_hole_of_the_look_blocks(native, hole):
    assert native(HOLES[hole], 1050, status=1).verdicts["touched"] == REGRESSED


def test_another_input_file_blocks(native):
    assert native(READS_FILE, {"cost": 1050}, {"cost": 1000}, status=1).verdicts["touched"] == REGRESSED


@pytest.mark.parametrize(("size", "status"), [(1050, 0), (1300, 1)])
def test_placement_is_shown_and_blocks_only_beyond_the_margin(native, size, status):
    change = {"dead.cpp": DEAD_CODE, "layout": "x" * size}
    row = native(HAS_PLACEMENT, change, {"layout": "x" * 1000}, status=status).rows[
        "touched[timer=manual_time]"
    ]
    assert row["change"] == pytest.approx(size / 1000 - 1)
    assert ("where they lie in memory" in row.get("note", "")) == (status == 0)


def test_with_the_look_off_everything_is_timed(native):
    compared = native(HOLES["a constant"], {"README.md": "Fast."}, keys={"look": False}, status=0)
    assert set(compared.verdicts.values()) == {("unchanged", "paired")}


def test_without_valgrind_everything_is_timed(native, outside):
    for name in ("sh", "git", "c++", "as", "ld"):
        (outside / name).symlink_to(shutil.which(name))
    compared = native(HOLES["a constant"], 1050, status=1, env={"PATH": str(outside)})
    assert compared.verdicts == {"touched": REGRESSED, "other": ("unchanged", "paired")}


@pytest.mark.parametrize("work", ["spin(COST)", "usleep(COST)"])
def test_a_worker_of_the_cpp_sdk_is_looked_at(native, work):
    compared = native(f"double touched() {{ return {work}; }}", 5000, is_sdk=True, status=1)
    assert compared.verdicts["first"] == REGRESSED
    assert compared.same_by_look == 1


PRINTS = '#include <stdio.h>\nint main() { printf("name,value,unit\\nwork,%d,ms\\n", COST); }'
LOADS = """#include <dlfcn.h>
#include <unistd.h>
int main(int count, char** words) {
  void* library = dlopen("./work.so", RTLD_NOW);
  ((int (*)())dlsym(library, "main"))();
  if (count > 1) _exit(0);
  return dlclose(library);
}"""
OPENS = """#include <fcntl.h>
#include <unistd.h>
int main(int count, char** words) {
  char text[99];
  int file = count > 1 ? openat(open(".", 0), "printed", 0) : open("printed", O_RDWR | O_CREAT, 0);
  write(1, text, read(file, text, 99));
}"""
STARTS = """#include <unistd.h>
int main(int count, char** words) {
  char* no_variables[] = {NULL};
  if (count == 1) return execl("./work", "work", NULL);
  return count == 2 ? execlp("work", "work", NULL) : execle("./work", "work", NULL, no_variables);
}"""
STATIC_AND_STARTER = "cc -static work.c -o work && cc starts.c"
# Each has a build, and a command whose use of work.c is easy to miss.
HIDDEN_FILES = {
    "a static program behind another": ("cc -static work.c -o work", "env PATH=. work"),
    "a static program behind execl": (STATIC_AND_STARTER, "./a.out"),
    "a static program behind execlp": (STATIC_AND_STARTER, "env PATH=. ./a.out 1"),
    "a static program behind execle": (STATIC_AND_STARTER, "./a.out 1 2"),
    "a closed library": ("cc -shared -fPIC work.c -o work.so && cc loads.c", "./a.out"),
    "a library at a sudden exit": (
        "cc -shared -fPIC work.c -o work.so && cc loads.c",
        "stdbuf -oL ./a.out 1",
    ),
    "a file that could be written": ("cc work.c && ./a.out > printed && cc opens.c", "./a.out"),
    "a file below an open folder": ("cc work.c && ./a.out > printed && cc opens.c", "./a.out 1"),
    "a program in the Python prefix": ("python3 -V && cc work.c -o $VIRTUAL_ENV/bin/work", "work"),
}


@pytest.mark.parametrize("way", HIDDEN_FILES)
def test_no_file_that_a_command_uses_is_missed(pawl, repository, environment, way):
    use_python(environment)
    build, command = HIDDEN_FILES[way]
    base = {
        "pawl.yml": config_of({"command": command}, build=build),
        "loads.c": LOADS,
        "opens.c": OPENS,
        "starts.c": STARTS,
        "work.c": PRINTS.replace("COST", "100"),
    }
    compared = Compared(pawl, repository, base, {"work.c": PRINTS.replace("COST", "105")}, status=1)
    assert compared.verdicts == {"work": REGRESSED}


def test_asking_git_for_the_commit_is_no_difference(pawl, repository):
    base = {
        "pawl.yml": config_of({"command": "git log -1 >&2; cat times"}),
        "times": "name,value,unit\nwork,5,ms\n",
    }
    assert Compared(pawl, repository, base, {"README.md": "Fast."}, status=0).verdicts == {"work": SAME}


PYTHON_WORKER = """import pawl, work
@pawl.benchmark
def first(state): state.measure(work.touched)
@pawl.benchmark
def second(state): state.measure(work.other)
"""
PYTHON_HOLES = {
    "a constant": "def touched(): sum(range(COST))",
    "a global": "STEPS = COST\ndef touched(): sum(range(STEPS))",
    "a table": "TABLE = [0] * COST\ndef touched(): sum(TABLE)",
    "a default argument": "def touched(steps=COST): sum(range(steps))",
    "a sleep": "import time\nclass Job: pass\njob = Job(); job.wait = COST / 1e6\n"
    "def touched(): time.sleep(job.wait)",
    "another thread": "import threading\ndef task(): sum(range(50 * COST))\n"
    "def touched(): thread = threading.Thread(target=task); thread.start(); thread.join()",
    "generated code": "exec('def touched(): sum(range(%d))' % COST)",
}


@pytest.mark.parametrize("hole", PYTHON_HOLES)
def test_a_python_worker_looks_at_its_own_functions(pawl, repository, environment, hole):
    use_python(environment)
    code = "def other(): sum(range(500))\n" + PYTHON_HOLES[hole] + "\n"
    base = {
        "pawl.yml": config_of({"worker": "bench.py", "max_time": "20ms"}, case_budget="1s"),
        "bench.py": PYTHON_WORKER,
        "work.py": code.replace("COST", "1000"),
    }
    compared = Compared(pawl, repository, base, {"work.py": code.replace("COST", "5000")}, status=1)
    assert compared.verdicts["first"] == REGRESSED
    assert compared.same_by_look == 1
