"""Go's benchmarks, unchanged."""

import shutil
import subprocess

import pytest
from change_support import ci
from harness_support import Compared, config_of, run, statuses
from python_support import write
from tool_output import values_of

pytestmark = pytest.mark.skipif(not shutil.which("go"), reason="needs Go")

BENCHMARKS = """package speed
import "testing"
func BenchmarkSum(b *testing.B) {
	for _, name := range []string{"n=8", "n=80", "a+b (c)"} {
		b.Run(name, func(b *testing.B) {
			for i := 0; i < b.N; i++ { Sum() }
			b.ReportMetric(7, "rows/op")
		})
	}
}
"""
ODD_ONES = """package odd
import "testing"
func BenchmarkSkips(b *testing.B) { b.Skip("no device") }
func BenchmarkFails(b *testing.B) { b.Fatal("no such file") }
func BenchmarkPanics(b *testing.B) { panic("out of range") }
"""
LIBRARY = "package speed\nvar total int\nfunc Sum() { for i := 0; i < 1000; i++ { total += i } }\n"
PROJECT = {
    "go.mod": "module example.test/speed\ngo 1.19\n",
    "sum.go": LIBRARY,
    "sum_test.go": BENCHMARKS,
    "plain/plain.go": "package plain\n",
}


@pytest.fixture(autouse=True)
def _build_cache(environment, tmp_path_factory):
    environment["GOCACHE"] = str(tmp_path_factory.getbasetemp() / "go-cache")


def test_cases_have_the_identity_that_its_own_output_gives(pawl, files, tmp_path, environment):
    write(tmp_path, PROJECT | {"odd/odd_test.go": ODD_ONES, "pawl.yml": config_of({"go": "./..."})})
    command = ["go", "test", "-bench=.", "-benchmem", "-benchtime=10x", "."]
    own = files.cases(subprocess.check_output(command, cwd=tmp_path, env=environment, text=True))
    cases = run(pawl, status=1)
    odd = {case["name"]: case for name, case in cases.items() if name not in own}
    assert len(own) == 3
    assert all(cases[name]["metrics"].keys() == own[name]["metrics"].keys() for name in own)
    assert all(7 in values_of(cases[name]).values() for name in own)
    assert statuses(odd) == {
        "BenchmarkSkips": "skipped",
        "BenchmarkFails": "failed",
        "BenchmarkPanics": "failed",
    }
    assert "no such file" in odd["BenchmarkFails"]["reason"]
    assert "out of range" in odd["BenchmarkPanics"]["reason"]
    assert len(run(pawl, "BenchmarkSum[n=8,*")) == 1


def test_an_edit_to_the_docs_is_the_same_code(pawl, repository):
    base = PROJECT | {"pawl.yml": config_of({"go": "./..."})}
    compared = Compared(pawl, repository, base, {"README.md": "Fast."}, status=0)
    assert list(compared.verdicts.values()) == [("unchanged", "same_code")] * 3


UNUSUAL = """package speed
import ("os"; "path/filepath"; "runtime"; "testing"; "time")
var table, _ = os.ReadFile("testdata/table")
func BenchmarkTable(b *testing.B) { b.ReportMetric(float64(len(table)), "ns/op") }
func BenchmarkSetUp(b *testing.B) {
	time.Sleep(5 * time.Millisecond)
	for i := 0; i < b.N; i++ { Sum() }
}
func BenchmarkBeside(b *testing.B) {
	_, source, _, _ := runtime.Caller(0)
	if _, err := os.Stat(filepath.Dir(source) + "/testdata"); err != nil { b.Fatal(err) }
	for i := 0; i < b.N; i++ { Sum() }
}
"""


def test_a_timed_set_up_is_spread_out_and_data_is_found_beside_the_source(pawl, tmp_path):
    write(
        tmp_path,
        PROJECT | {"sum_test.go": UNUSUAL, "testdata/table": "x", "pawl.yml": config_of({"go": "."})},
    )
    times = {case["name"]: values_of(case)["time"] for case in run(pawl).values()}
    assert times["BenchmarkSetUp"] < 10 * times["BenchmarkBeside"]


def test_data_that_is_read_at_start_up_counts_as_a_change(pawl, repository):
    source = UNUSUAL.replace("BenchmarkBeside", "unused").replace("BenchmarkSetUp", "idle")
    base = PROJECT | {"sum_test.go": source, "testdata/table": "x" * 100, "pawl.yml": config_of({"go": "."})}
    compared = Compared(pawl, repository, base, {"testdata/table": "x" * 105}, status=1)
    assert list(compared.verdicts.values()) == [("regressed", "paired")]


def test_from_init_to_a_caught_regression(pawl, repository):
    repository.commit({f"api/{name}": text for name, text in PROJECT.items()})
    assert "3 cases ran" in pawl("init").stderr
    repository.commit()
    repository.branch("topic")
    repository.commit({"api/sum.go": LIBRARY.replace("1000", "10000")})
    assert [row["verdict"] for row in ci(pawl, status=1)["rows"] if row["metric"] == "time"] == [
        "regressed"
    ] * 3
