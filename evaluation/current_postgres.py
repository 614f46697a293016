#!/usr/bin/python3
"""Builds the store against another libpqxx, and runs its tests on the PostgreSQL that comes with it.

Only connection.cpp includes libpqxx, so that file is compiled again and the programs of build/ are linked
again. Make a PREFIX with:

    micromamba create -p PREFIX -c conda-forge libpqxx postgresql gxx_impl_linux-64

libpqxx 8 needs a newer compiler than Debian 12 has. For an older libpqxx, leave the last package out.
"""

import argparse
import json
import os
import shlex
import shutil
import stat
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("PAWL_BUILD_DIR", SOURCE / "build"))
ARCHIVE = "libpawl_regress.a"
# Its libpq needs its own OpenSSL.
LIBRARIES = ("libpqxx.so", "libpq.so", "libcrypto.so")
PROGRAMS = ("bin/pawl", "tests/regress_test")
UNIT_TESTS = "*Store*:ExternalAddress.*:Backup*"
END_TO_END_TESTS = ("test_maintenance.py", "test_silent_database.py")


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


def compile_connection(prefix: Path, major: int, target: Path) -> None:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    (command,) = (
        entry["command"] for entry in entries if entry["file"].endswith("store/postgres/connection.cpp")
    )
    usual, *words = shlex.split(command)
    compiler = next((prefix / "bin").glob("*-conda-linux-gnu-g++"), Path(usual))
    flags = [word for word in words if word.startswith(("-W", "-O", "-D"))]
    # As in regress/CMakeLists.txt.
    flags += ["-std=c++20" if major >= 8 else "-std=c++17", f"-I{SOURCE}", f"-isystem{prefix}/include"]
    subprocess.run(
        [compiler, *flags, "-c", SOURCE / "regress/store/postgres/connection.cpp", "-o", target], check=True
    )


def link(program: str, prefix: Path, folder: Path) -> None:
    target = folder / program
    steps = output_of("ninja", "-C", BUILD, "-t", "commands", "-s", program).split(" && ")
    (words,) = (shlex.split(step) for step in steps if f" -o {program} " in step)
    words[words.index("-o") + 1] = str(target)
    libraries = prefix / "lib"
    replaced = {name: libraries / name for name in LIBRARIES} | {ARCHIVE: folder / ARCHIVE}
    words = [str(replaced.get(Path(word).name, word)) for word in words]
    words = [word for word in words if not word.startswith("-Wl,--dependency-file")]
    target.parent.mkdir(parents=True, exist_ok=True)
    further: list[str | Path] = [libraries / "libstdc++.so.6", f"-Wl,-rpath,{libraries}"]
    subprocess.run([*words, *further], cwd=BUILD, check=True)
    if f"{libraries}/libpqxx" not in output_of("ldd", target):
        sys.exit(f"{target} does not load the libpqxx of {prefix}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("prefix", type=Path, help="holds libpqxx, libpq and the PostgreSQL server")
    parser.add_argument("--quick", action="store_true", help="leave out the end-to-end tests")
    options = parser.parse_args()
    prefix = options.prefix.resolve()
    description = prefix / "lib/pkgconfig/libpqxx.pc"
    if not description.exists() or not (prefix / "bin/initdb").exists():
        parser.error(f"{prefix} lacks libpqxx or the PostgreSQL server; --help says how to install them")
    version = description.read_text().partition("Version:")[2].split()[0]

    folder = BUILD / f"libpqxx-{version}"
    folder.mkdir(exist_ok=True)
    compile_connection(prefix, int(version.partition(".")[0]), folder / "connection.cpp.o")
    shutil.copy(BUILD / "lib" / ARCHIVE, folder)
    subprocess.run(["ar", "rs", ARCHIVE, "connection.cpp.o"], cwd=folder, check=True)
    for program in PROGRAMS:
        link(program, prefix, folder)

    variables = {**os.environ, "PATH": f"{prefix}/bin:{os.environ['PATH']}", "PAWL_BUILD_DIR": str(folder)}
    # These become another user, who must be able to run the server too.
    is_public = all(part.stat().st_mode & stat.S_IXOTH for part in (prefix, *prefix.parents))
    tests = UNIT_TESTS if is_public else f"{UNIT_TESTS}-RootStoreTest.*"
    commands: list[list[str | Path]] = [[folder / PROGRAMS[1], f"--gtest_filter={tests}", "--gtest_brief=1"]]
    if not options.quick:
        files = [SOURCE / "tests/e2e/store" / name for name in END_TO_END_TESTS]
        commands.append([sys.executable, "-m", "pytest", "--quiet", *files])
    failed = [subprocess.run(command, env=variables, check=False).returncode != 0 for command in commands]
    server = output_of(prefix / "bin/postgres", "--version").split()[2]
    print(f"libpqxx {version}, PostgreSQL {server}: {'FAILED' if any(failed) else 'passed'}")
    sys.exit(any(failed))


if __name__ == "__main__":
    main()
