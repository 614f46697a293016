"""The `${{ }}` language of GitHub Actions, as far as the workflows use it. Anything else is an error."""

from __future__ import annotations

import json
import math
import re
from typing import Any

TOKEN = re.compile(r"\s*('(?:[^']|'')*'|[A-Za-z_][\w-]*|\d+|&&|\|\||[=!]=|[][!().,*])")
EMBEDDED = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)
LITERALS = {"true": True, "false": False, "null": None}


class Filtered(list[Any]):
    """What `.*` gives: a property of it is that property of each item."""


def is_true(value: Any) -> bool:
    return isinstance(value, list | dict) or bool(value)


def as_text(value: Any) -> str:
    assert not isinstance(value, list | dict), f"{value} has no text"
    return "" if value is None else json.dumps(value) if isinstance(value, bool) else str(value)


def as_number(value: Any) -> float:
    try:
        return float(value or 0)
    except (TypeError, ValueError):
        return math.nan


def are_equal(left: Any, right: Any) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        return left.lower() == right.lower()
    return as_number(left) == as_number(right)


def contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, list):
        return any(are_equal(item, part) for item in whole)
    return as_text(part).lower() in as_text(whole).lower()


FUNCTIONS = {
    "contains": contains,
    "startsWith": lambda text, start: as_text(text).lower().startswith(as_text(start).lower()),
    "join": lambda items, separator: separator.join(items) if isinstance(items, list) else as_text(items),
    "format": lambda text, *values: text.format(*map(as_text, values)),
    "fromJSON": json.loads,
    "toJSON": lambda value: json.dumps(value, indent=2),
    "always": lambda: True,
}


class Evaluation:
    """`context` holds the contexts, and `success` and `cancelled` for the functions of those names."""

    def __init__(self, text: str, context: dict[str, Any]) -> None:
        assert not TOKEN.sub("", text).strip(), f"cannot read: {text}"
        self.tokens = TOKEN.findall(text)
        self.context = context

    def take(self, *wanted: str) -> str | None:
        return self.tokens.pop(0) if self.tokens and self.tokens[0] in wanted else None

    def either(self) -> Any:
        value = self.both()
        while self.take("||"):
            other = self.both()
            value = value if is_true(value) else other
        return value

    def both(self) -> Any:
        value = self.comparison()
        while self.take("&&"):
            other = self.comparison()
            value = other if is_true(value) else value
        return value

    def comparison(self) -> Any:
        value = self.operand()
        while operator := self.take("==", "!="):
            value = are_equal(value, self.operand()) == (operator == "==")
        return value

    def operand(self) -> Any:
        if self.take("!"):
            return not is_true(self.operand())
        value = self.primary()
        while mark := self.take(".", "["):
            name = self.tokens.pop(0)
            if mark == "[":
                assert self.take("]")
                value = value[int(name)] if int(name) < len(value) else None
            elif name == "*":
                value = Filtered(value.values() if isinstance(value, dict) else value or [])
            elif isinstance(value, Filtered):
                value = Filtered(item.get(name) for item in value)
            else:
                value = value.get(name) if isinstance(value, dict) else None
        return value

    def primary(self) -> Any:
        token = self.tokens.pop(0)
        if token == "(":
            value = self.either()
            assert self.take(")")
            return value
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if token.isdigit():
            return int(token)
        if not self.take("("):
            return LITERALS[token] if token in LITERALS else self.context[token]
        arguments = []
        while not self.take(")"):
            arguments.append(self.either())
            self.take(",")
        if token == "hashFiles":
            return "hash" if (self.context["workspace"] / arguments[0]).exists() else ""
        return FUNCTIONS[token](*arguments) if token in FUNCTIONS else self.context[token]


def evaluate(text: str, context: dict[str, Any]) -> Any:
    evaluation = Evaluation(text, context)
    value = evaluation.either()
    assert not evaluation.tokens, f"cannot read: {text}"
    return value


def expand(value: Any, context: dict[str, Any]) -> Any:
    """Evaluates every `${{ }}` in a part of a workflow. A text that is one expression keeps its type."""
    if isinstance(value, dict):
        return {key: expand(item, context) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    if (whole := EMBEDDED.fullmatch(value)) and "}}" not in whole[1]:
        return evaluate(whole[1], context)
    return EMBEDDED.sub(lambda found: as_text(evaluate(found[1], context)), value)


def holds(condition: str | None, context: dict[str, Any]) -> bool:
    """An `if`. Unless it asks about the status, everything before it must have succeeded."""
    asks_status = re.search(r"\b(always|cancelled|success)\(", condition or "")
    return bool(asks_status or context["success"]) and is_true(evaluate(condition or "true", context))
