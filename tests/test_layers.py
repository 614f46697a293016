"""Each folder includes only the folders that docs/architecture.md allows it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
TABLE_ROW = re.compile(r"^\| `(\w+)/` \|.*\|([^|]*)\|$", re.MULTILINE)
ALLOWED = {
    folder: set(re.findall(r"`(\w+)`", uses))
    for folder, uses in TABLE_ROW.findall((ROOT / "docs" / "architecture.md").read_text())
}
UNRESTRICTED = {"tests", "examples", "evaluation", "docs"}


def includes_in(folder):
    for file in sorted((ROOT / folder).rglob("*")):
        if file.suffix in {".h", ".cpp", ".cuh", ".cu"}:
            for header in re.findall(r'^#include [<"]([^>"]+)', file.read_text(), re.MULTILINE):
                yield file.relative_to(ROOT), header


def test_every_library_is_in_the_table():
    built = {file.parent.name for file in ROOT.glob("*/CMakeLists.txt")}
    assert built <= ALLOWED.keys()


@pytest.mark.parametrize("folder", sorted(ALLOWED.keys() - UNRESTRICTED))
def test_a_folder_uses_only_what_it_may(folder):
    for file, header in includes_in(folder):
        used = header.replace("pawl/", "sdk/").split("/")[0]
        assert used not in {*ALLOWED, ".."} - ALLOWED[folder] - {folder}, f"{file} includes {header}"


def test_the_judge_does_no_input_or_output():
    impure = re.compile(r"core/(git|process|io)/(?!limits).*|regress/(?!judge/).*|fstream|cstdio|iostream")
    assert [(file, header) for file, header in includes_in("regress/judge") if impure.fullmatch(header)] == []
