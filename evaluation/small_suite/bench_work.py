"""Three kinds of work, each done in 100 like parts, so that a change of PARTS adds an exact share."""

import json
from typing import Any

PARTS = 100
NUMBERS = [number * 7919 % 101 for number in range(64)]


def sort_numbers() -> None:
    for _ in range(PARTS):
        sorted(NUMBERS)


def fill_dict() -> None:
    for _ in range(PARTS):
        dict.fromkeys(map(str, NUMBERS))


def write_json() -> None:
    for _ in range(PARTS):
        json.dumps(NUMBERS)


def test_sort(benchmark: Any) -> None:
    benchmark(sort_numbers)


def test_dict(benchmark: Any) -> None:
    benchmark(fill_dict)


def test_json(benchmark: Any) -> None:
    benchmark(write_json)
