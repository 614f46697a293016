"""A regression names the edited function behind it, in each kind of harness."""

import json
import re
import shutil
import sysconfig
from xml.etree import ElementTree

import pytest
from change_support import propose
from harness_support import CURRENT_GOOGLE, config_of, run
from support import BUILD, SOURCE, data, pull_request_event, row_of
from tool_output import values_of

LIBRARY = """#include <cstdlib>
#include <vector>
[[gnu::noinline]] inline void spin(long steps) { for (; steps > 0; --steps) asm volatile(""); }
inline void prepare() {
  spin(20000);
}
inline void encode(long steps) {
  spin(steps);
}
inline void work(long steps) {
  prepare();
  encode(steps);
}
"""
# The edits to `prepare` and `work` cost nothing.
SLOWER = (
    LIBRARY.replace("  spin(steps);", "  spin(steps);\n  spin(2 * steps);")
    .replace("spin(20000)", "spin(20001)")
    .replace("  encode(steps);", "  encode(steps + 1);")
)
GOOGLE = """#include <benchmark/benchmark.h>
#include "library.h"
void BM_Work(benchmark::State& state) {
  spin(30000000);
  for (auto _ : state) work(20000 + state.range(0));
  state.SetBytesProcessed(state.iterations() * 64);
}
BENCHMARK(BM_Work)->DenseRange(1, CASES);
BENCHMARK_MAIN();
"""
SDK = """#include <pawl/benchmark.h>
#include "library.h"
static void whole(pawl::State& state) { state.measure([] { work(20000); }); }
PAWL_BENCHMARK(whole);
"""
PROGRAM = '#include "library.h"\nint main() { for (int call = 0; call < 1000; ++call) work(20000); }\n'
CURRENT = f"-I{CURRENT_GOOGLE}/include -L{CURRENT_GOOGLE}/lib -Wl,-rpath,{CURRENT_GOOGLE}/lib -lbenchmark"
WITH_SDK = f"-std=c++20 -I{SOURCE}/sdk/include -L{BUILD}/lib -lpawl_benchmark_main -lpawl_benchmark"
HARNESSES = {
    "google": (GOOGLE, "-DCASES=1 -lbenchmark", {"google_benchmark": "./bench"}),
    "sdk": (SDK, WITH_SDK, {"worker": "./bench"}),
    "program": (PROGRAM, "", {"program": "./bench"}),
}
needs_current = pytest.mark.skipif(
    not CURRENT_GOOGLE.exists(), reason="needs the Google Benchmark of ./dev test"
)


def native_project(source, flags, entry, library=LIBRARY, debug="-g1", **settings):
    build = f"c++ -O2 {debug} -o bench bench.cpp {flags} -pthread"
    config = config_of(entry | settings, build=build)
    return {".gitignore": "bench\n", "pawl.yml": config, "bench.cpp": source, "library.h": library}


def cause_of(pawl, metric="time", *arguments):
    verdict = data(pawl("ab", "main", "topic", "--format", "json", *arguments, status=1))
    return row_of(verdict, metric)["cause"]


def line_of(text, part):
    return 1 + text[: text.index(part)].count("\n")


@pytest.mark.parametrize(
    ("harness", "measure"),
    [("google", "time"), ("google", "instructions"), ("sdk", "time"), ("program", "time")],
)
def test_the_edited_caller_is_named_although_it_is_inlined(pawl, repository, harness, measure):
    library = (
        SLOWER
        if measure == "time"
        else LIBRARY.replace("  spin(steps);", "  spin(steps);\n  spin(2 * steps);")
    )
    propose(repository, native_project(*HARNESSES[harness], measure=measure), {"library.h": library})
    cause = cause_of(pawl, measure)
    assert (cause["function"], cause["file"], cause["edited"]) == ("encode", "library.h", True)
    assert cause["line"] == line_of(SLOWER, "spin(2 * steps)")
    assert cause["callees"][0]["name"] == "spin"


def test_with_no_debug_information_a_function_is_known_by_its_name(pawl, repository):
    outline = LIBRARY.replace("inline void encode", "[[gnu::noinline]] inline void encode")
    slower = outline.replace("  spin(steps);", "  spin(3 * steps);\n  spin(1);")
    propose(
        repository, native_project(*HARNESSES["google"], library=outline, debug=""), {"library.h": slower}
    )
    assert cause_of(pawl)["function"] == "encode"


@needs_current
def test_one_cause_of_many_cases_fits_on_a_screen_and_one_line_accepts_it(pawl, repository, github, outside):
    project = native_project(GOOGLE, f"-DCASES=8 {CURRENT}", {"google_benchmark": "./bench"})
    propose(repository, project, {"library.h": SLOWER})
    main, head = (repository.git("rev-parse", name) for name in ("main", "topic"))
    tools = {**github.environment(), **pull_request_event(outside, 7, head, main)}
    done = pawl("ci", "--max-time", "20ms", env=tools, status=1)

    (comment,) = github.comments(7)
    shown, _, folded = comment["body"].partition("<details")
    shown = "\n".join(line for line in shown.splitlines() if not line.startswith("- `"))
    assert len([line for line in shown.splitlines() if line]) <= 15, shown
    link = rf"\[`encode`\]\(\S+/blob/{head}/library.h#L{line_of(SLOWER, 'spin(2 * steps)')}\)"
    assert re.search(rf"`BM_Work`, 8 cases, \+\S+% to \+\S+%, in {link}", shown), shown
    assert "Instructions +" in shown
    assert folded.count("regressed**") == 8
    assert re.search(
        r"^BM_Work, 8 cases, \+\S+% to \+\S+%, in encode at library.h", done.stdout, re.MULTILINE
    )

    out = repository.path / ".pawl" / "out"
    titles = [title.text for title in ElementTree.parse(out / "flame-graph.svg").iterfind(".//{*}g/{*}title")]
    before, after = re.search(r"^encode\S*: (\S+)% → (\S+)%", "\n".join(titles), re.MULTILINE).groups()
    assert float(after) > 1.5 * float(before)
    for row in json.loads((out / "verdict.json").read_text())["rows"]:
        if rate := row.get("beside", {}).get("bandwidth"):
            assert rate["base"] / rate["head"] == pytest.approx(1 + row["change"], rel=1e-3)

    (line,) = re.findall(r"^- \{case: .*", shown, re.MULTILINE)
    repository.commit({"pawl-accepted.yml": re.sub(r"bound: .*", 'bound: 900%, reason: "Wanted"}', line)})
    pawl("ci", "--max-time", "20ms", status=0)


WALK = """#include <vector>
inline std::vector<int> make_table() {
  std::vector<int> table(1 << 22);
  for (unsigned at = 0; at < table.size(); ++at) table[at] = static_cast<int>(at * at * 2654435761u >> 9);
  return table;
}
inline void spin(long) {}
inline void work(long) {
  static const std::vector<int> table = make_table();
  static volatile unsigned stride = 1, mask = 0, none = 0;
  unsigned at = 0;
  for (int step = 0; step < 200000; ++step) {
    // Each load waits for the last, or the processor would overlap the misses and hide their cost.
    at = (at + stride + (table[at] & none)) % (1 << 22);
    if ((table[at] & mask) != 0) asm volatile("nop"); else asm volatile("nop; # Another branch.");
  }
}
"""


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [("stride = 1,", "stride = 4099,", "cache misses do"), ("mask = 0", "mask = 4096", "mispredictions do")],
)
def test_the_simulation_explains_time_that_instructions_do_not(pawl, repository, old, new, finding):
    propose(
        repository, native_project(*HARNESSES["sdk"], library=WALK), {"library.h": WALK.replace(old, new)}
    )
    cause = cause_of(pawl)
    assert cause["function"] == "work"
    assert finding in cause["findings"][0]


ALLOCATING = LIBRARY.replace(
    "  spin(steps);",
    """  std::vector<std::vector<char>> parts(3);
  for (auto& part : parts) part.resize(1000);
  asm volatile("" : : "r"(parts.data()) : "memory");""",
)


@pytest.mark.parametrize("harness", ["google", "sdk"])
def test_allocations_are_counted_exactly_and_their_function_is_named(pawl, repository, harness):
    propose(repository, native_project(*HARNESSES[harness], measure="allocations"), {"library.h": ALLOCATING})
    verdict = data(pawl("ab", "main", "topic", "--format", "json", status=1))
    for metric, value in {"allocations": 4, "peak_heap": 3 * 24 + 3 * 1000}.items():
        row = row_of(verdict, metric)
        assert (row["base"], row["head"], row["evidence"]) == (0, value, "exact")
        assert row["cause"]["function"] == "encode"


EXTENSION = """#include <Python.h>
__attribute__((noinline)) static void spin(long steps) { for (; steps > 0; --steps) asm volatile(""); }
static PyObject* scan(PyObject* module, PyObject* steps) {
  spin(PyLong_AsLong(steps));
  Py_RETURN_NONE;
}
static PyMethodDef methods[] = {{"scan", scan, METH_O}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "native", 0, -1, methods};
PyMODINIT_FUNC PyInit_native(void) { return PyModule_Create(&definition); }
"""
MODULE = """import native

class Parser:
    def tokens(self):
        return [str(number) for number in range(200)]

    def parse(self):
        self.tokens()
        native.scan(50000)
"""
PYTHON = {
    ".gitignore": "*.so\n__pycache__\n",
    "pawl.yml": config_of(
        {"worker": "bench.py"},
        build=f"cc -O2 -g1 -shared -fPIC -I{sysconfig.get_path('include')} native.c -o native.so",
    ),
    "native.c": EXTENSION,
    "library.py": MODULE,
    "bench.py": "import pawl\nfrom library import Parser\n"
    "@pawl.benchmark\ndef parse(state):\n    state.measure(Parser().parse)\n",
}


@pytest.mark.parametrize("measure", ["time", "instructions"])
def test_a_python_function_is_named(pawl, repository, measure):
    propose(repository, PYTHON, {"library.py": MODULE.replace("range(200)", "range(2000)")})
    cause = cause_of(pawl, measure, "--measure", measure)
    assert (cause["function"], cause["file"], cause["line"]) == ("Parser.tokens", "library.py", 5)
    assert re.search(
        r"Allocations \d{3} to \d,\d{3} a call.* mostly in `Parser.tokens`", cause["findings"][-1]
    )


def test_a_native_function_inside_an_extension_is_named_below_its_python_caller(pawl, repository):
    propose(repository, PYTHON, {"native.c": EXTENSION.replace("spin(PyLong", "spin(4 * PyLong")})
    cause = cause_of(pawl)
    assert (cause["function"], cause["line"], cause["callees"][0]["name"]) == ("scan", 4, "spin")
    names = [flame["name"] for flame in cause["flames"]]
    assert names.index("Parser.parse") < names.index("scan") < names.index("spin")
    assert not any(name.startswith("_PyEval") for name in names)


def test_pythons_allocations_repeat_exactly(pawl, repository):
    repository.commit(PYTHON)
    first, second = (values_of(run(pawl, "--measure", "allocations")["parse"]) for _ in range(2))
    assert first == second
    assert 190 <= first["allocations"] < 500


@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
def test_a_go_function_is_named(pawl, repository, environment, tmp_path_factory):
    environment["GOCACHE"] = str(tmp_path_factory.getbasetemp() / "go-cache")
    library = "package speed\nvar total int\nfunc Sum() {\n\tfor i := 0; i < 1000; i++ { total += i }\n}\n"
    project = {
        "pawl.yml": config_of({"go": "./..."}),
        "go.mod": "module example.test/speed\ngo 1.19\n",
        "sum.go": library,
        "sum_test.go": 'package speed\nimport "testing"\n'
        "func BenchmarkSum(b *testing.B) { for i := 0; i < b.N; i++ { Sum() } }\n",
    }
    propose(repository, project, {"sum.go": library.replace("1000", "3000")})
    cause = cause_of(pawl)
    assert (cause["function"], cause["file"], cause["line"]) == ("Sum", "sum.go", 4)
