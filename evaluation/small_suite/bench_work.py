"""Three kinds of work, each done in 100 like parts, so that a change of PARTS adds an exact share."""

from typing import Any

PARTS = 100
NUMBERS = [number * 7919 % 101 for number in range(64)]


def sort_numbers() -> None:
    for _ in range(PARTS):
        sorted(NUMBERS)


def fill_dict() -> None:
    for _ in range(PARTS):
        dict.fromkeys(map(str, NUMBERS))


def sum_squares() -> None:
    for _ in range(PARTS):
        sum(number * number for number in NUMBERS)


def test_sort(benchmark: Any) -> None:
    benchmark(sort_numbers)


def test_map(benchmark: Any) -> None:
    benchmark(fill_dict)


def test_sum(benchmark: Any) -> None:
    benchmark(sum_squares)
