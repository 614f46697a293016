"""The wheel, installed outside the checkout."""

import re
import sys
from pathlib import Path

import pytest
from installed import call
from mail_server import MailServer
from support import BUILD, SOURCE, data, row_of

TOOLS = BUILD / "wheel/tools/bin"


@pytest.fixture(scope="module")
def installed(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel") / "an environment"
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    call(
        sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-index", release.wheel
    )
    return folder


@pytest.fixture
def as_pipx_installs(installed, outside, environment):
    """Only a link to the program is on the PATH."""
    for program in Path("/usr/bin").iterdir():
        if not program.name.startswith("valgrind"):
            (outside / program.name).symlink_to(program)
    (outside / "pawl").symlink_to(installed / "bin/pawl")
    return environment | {"PATH": str(outside)}


def test_it_catches_a_regression_in_the_google_benchmark_example(release, environment):
    trial = call(sys.executable, SOURCE / "evaluation/first_verdict.py", release.wheel, env=environment)
    assert re.search(r"FAIL +regressed +time", trial.stdout)
    assert "count_words" in trial.stdout


def test_its_cpp_sdk_is_found_and_without_valgrind_it_still_times(as_pipx_installs, repository, cpp_example):
    config = repository.path / "pawl.yml"
    config.write_text(re.sub(r"(?m)^.*instructions.*\n", "", config.read_text()))
    repository.commit()
    repository.branch("topic")
    header = repository.path / "benchmarks.cpp"
    repository.commit({"benchmarks.cpp": header.read_text() + "int unused() { return 1; }\n"})
    selection = ("*n=1024*", "--measure", "time", "--budget", "2s")
    job = call(
        "pawl", "ci", *selection, "--format", "json", cwd=repository.path, env=as_pipx_installs, status=None
    )
    assert row_of(data(job), "time")["evidence"] == "paired", job.stderr
    (said,) = re.findall("Valgrind is not installed.*", job.stderr)
    assert "without root" in said


def test_it_has_the_python_sdk_and_its_own_libraries(installed, environment, tmp_path):
    assert str(installed) in call(installed / "bin/python", "-c", "import pawl; print(pawl.__file__)").stdout
    (program,) = installed.glob("lib/*/site-packages/pawl_ci/bin/pawl")
    libraries = dict(re.findall(r"lib([a-z]+)\S* => (.+) \(", call("ldd", program).stdout))
    assert all(libraries[name].startswith(str(installed)) for name in ("curl", "pq", "pqxx", "ssl", "icuuc"))
    (tmp_path / "CMakeLists.txt").write_text("project(mine NONE)\nfind_package(pawl 0.1 REQUIRED)\n")
    call("cmake", "-B", "build", cwd=tmp_path, env=environment | {"PATH": f"{installed}/bin:/usr/bin"})


# aiosmtpd warns of an attribute that it sets itself.
@pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")
def test_its_tls_trusts_what_the_machine_trusts(installed, environment, tmp_path):
    (tmp_path / "pawl.yml").write_text("receivers: [{type: mail, from: a@example.org, to: [b@example.org]}]")
    with MailServer(tmp_path) as server:
        variables = environment | {"PAWL_SMTP_URL": server.url(), "SSL_CERT_FILE": ""}
        notify = (installed / "bin/pawl", "notify")
        assert "certificate" in call(*notify, cwd=tmp_path, env=variables, status=3).stderr
        call(*notify, cwd=tmp_path, env=variables | {"SSL_CERT_FILE": str(server.certificate)})
        assert len(server.envelopes) == 1


def test_a_build_by_pip_names_the_missing_packages(outside, environment):
    # CMake then sees no library's headers, as on a machine that has only a compiler.
    settings = [f"CMAKE_FIND_ROOT_PATH={outside}", "CMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
    command = [TOOLS / "pip", "wheel", "--no-index", "--no-build-isolation", "--wheel-dir", outside, SOURCE]
    failed = call(
        *command, *(f"--config-settings=cmake.define.{each}" for each in settings), env=environment, status=1
    )
    packages = [line.split()[0] for line in (SOURCE / "cmake/packages.txt").read_text().splitlines()]
    assert f"apt-get install {' '.join(packages)}" in failed.stderr
