"""Fixtures that drive the real program, as a user would."""

import os
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from actions import Events
from github_stand_in import GitHubStandIn
from support import BUILD, COUNTING_SCRIPT, PAWL, SOURCE, Repository, clean_environment
from tool_output import Files


@pytest.fixture
def environment(tmp_path, tmp_path_factory):
    return clean_environment(tmp_path, tmp_path_factory.mktemp("cache"))


@pytest.fixture
def pawl(tmp_path, environment):
    """Runs pawl and checks its exit status; `status=None` takes any."""

    def run(*arguments, env=None, cwd=None, status=0, **options):
        result = subprocess.run(
            [PAWL, *map(str, arguments)],
            cwd=cwd or tmp_path,
            env={**environment, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
            **options,
        )
        assert status in (None, result.returncode), (
            f"exit {result.returncode}, not {status}\n{result.stdout[-4000:]}\n{result.stderr[-4000:]}"
        )
        return result

    return run


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The wheel and the tarball, made as a release's are, but of the tests' own build."""
    folder = tmp_path_factory.mktemp("release")
    subprocess.run([SOURCE / "scripts/wheel.sh", folder, BUILD], env={"PATH": os.environ["PATH"]}, check=True)
    (tarball,), (wheel,) = folder.glob("*.tar.gz"), folder.glob("*.whl")
    checksum = Path(f"{tarball}.sha256").read_text()
    return SimpleNamespace(
        wheel=wheel, tarball=tarball, version=tarball.name.split("-")[1], checksum=checksum
    )


@pytest.fixture
def github():
    with GitHubStandIn() as server:
        yield server


@pytest.fixture
def outside(tmp_path_factory):
    """A folder that is not in the test's repository."""
    return tmp_path_factory.mktemp("outside")


@pytest.fixture
def repository(tmp_path, environment):
    """An empty repository on main, in the folder where `pawl` runs."""
    made = Repository(tmp_path, environment)
    made.git("init", "--quiet", "--initial-branch", "main")
    return made


@pytest.fixture
def counted(repository):
    """A project whose one benchmark costs what cost.txt says: 1000 at its first commit."""
    config = "project: example/counted\nbenchmarks:\n  - command: sh count.sh\n"
    repository.commit({"pawl.yml": config, "count.sh": COUNTING_SCRIPT, "cost.txt": 1000})
    return repository


@pytest.fixture
def cpp_example(repository):
    """examples/cpp-sdk in the repository, not yet committed."""
    leftovers = shutil.ignore_patterns("build", ".pawl")
    shutil.copytree(SOURCE / "examples" / "cpp-sdk", repository.path, dirs_exist_ok=True, ignore=leftovers)


@pytest.fixture
def events(outside, counted, github):
    return Events(outside, counted, github)


@pytest.fixture
def files(pawl, tmp_path):
    return Files(pawl, tmp_path)
