"""Each example, from `pawl init` to a caught regression, with an installed pawl."""

import shutil

import pytest
from installed import call, install, use_prefix
from python_support import TORCH_ENVIRONMENT, needs_torch, use_python
from support import SOURCE, data

# The file, a line of it, and that line with about ten times the work before it.
CHANGES = {
    "google-benchmark": (
        "words.h",
        "  return count;",
        "  for (volatile std::size_t step = 0; step < 30 * text.size(); step = step + 1) {}\n",
    ),
    "cpp-sdk": (
        "dot.h",
        "  return sum;",
        "  for (volatile std::size_t step = 0; step < 30 * a.size(); step = step + 1) {}\n",
    ),
    "pytorch": (
        "src/tinyformer/__init__.py",
        "        return x + self.down(hidden)",
        "        for _ in range(20):\n            self.down(hidden)\n",
    ),
}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    install(folder)
    return folder


@pytest.mark.parametrize("name", ["google-benchmark", "cpp-sdk", pytest.param("pytorch", marks=needs_torch)])
def test_from_init_to_a_caught_regression(name, prefix, environment, repository):
    if name == "pytorch":
        use_python(environment, TORCH_ENVIRONMENT / "bin")
        # With nothing to download, the build uses this Python's setuptools. pip reads the second inverted.
        environment.update(PIP_NO_INDEX="1", PIP_NO_BUILD_ISOLATION="0")
    use_prefix(environment, prefix)
    left_out = shutil.ignore_patterns("build", ".pawl", "pawl.yml")
    shutil.copytree(SOURCE / "examples" / name, repository.path, dirs_exist_ok=True, ignore=left_out)

    def pawl(*arguments, status=0):
        return call("pawl", *arguments, cwd=repository.path, env=environment, status=status)

    assert "warning" not in pawl("init", "--action", "acme/pawl@v1").stderr
    repository.commit()
    assert "no baseline yet" in pawl("ci").stdout

    repository.branch("slower")
    file, line, work = CHANGES[name]
    text = (repository.path / file).read_text()
    assert line in text
    repository.commit({file: text.replace(line, work + line)})
    timings = [
        row for row in data(pawl("ci", "--format", "json", status=1))["rows"] if row["metric"] == "time"
    ]
    assert {(row["verdict"], row["evidence"], row["blocks"]) for row in timings} == {
        ("regressed", "paired", True)
    }
