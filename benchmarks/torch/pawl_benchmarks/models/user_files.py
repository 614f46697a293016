"""Models and recipes from the user's own Python files, named as FILE.py or FILE.py:NAME."""

import importlib.util
import inspect
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch import nn

from pawl_benchmarks.models import seeded
from pawl_benchmarks.models.subject import Request, Subject

NAMED_FILE = re.compile(r"(?P<path>.+\.py)(:(?P<name>\w+))?")


def is_file_name(text: str) -> bool:
    return NAMED_FILE.fullmatch(text) is not None


def existing_file(name: str) -> Path:
    path = Path(name).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {name}; give its path from {Path.cwd()}")
    return path


def imported(path: Path) -> ModuleType:
    # As for a script, its neighbours can be imported.
    sys.path.insert(0, str(path.resolve().parent))
    # Its own name might be that of a package in use, such as torch.py.
    name = "pawl_user_" + re.sub(r"\W", "_", str(path.resolve()))
    spec = importlib.util.spec_from_file_location(name, path.resolve())
    assert spec
    assert spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def find(text: str, usual_name: str) -> tuple[ModuleType, Callable[..., Any]]:
    """The file, and what `text` names in it."""
    match = NAMED_FILE.fullmatch(text)
    assert match
    module = imported(existing_file(match["path"]))
    name = match["name"] or usual_name
    if callable(found := getattr(module, name, None)):
        return module, found
    own = {
        key: each
        for key, each in vars(module).items()
        if callable(each) and getattr(each, "__module__", None) == module.__name__
    }
    classes = [each for each in own.values() if inspect.isclass(each) and issubclass(each, nn.Module)]
    if usual_name == "create_model" and not match["name"] and len(classes) == 1:
        return module, classes[0]
    raise ValueError(
        f"{match['path']} has no function '{name}'; define it, or write {match['path']}:NAME"
        + (f" with one of {', '.join(own)}" if own else "")
    )


def called(factory: Callable[..., Any], text: str, offered: Mapping[str, object]) -> Any:
    """Passes whichever of the offered arguments it names."""
    parameters = inspect.signature(factory).parameters
    for name, each in parameters.items():
        is_required = each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        if is_required and name.lower() not in offered:
            raise TypeError(
                f"{text} needs the argument '{name}'; give it a default, or take only {', '.join(offered)}"
            )
    return factory(**{name: offered[name.lower()] for name in parameters if name.lower() in offered})


def load(text: str, request: Request) -> Subject:
    file, factory = find(text, "create_model")
    offered = {name: getattr(request, name) for name in ("m", "k", "n", "dtype", "device")}
    made = called(factory, text, offered)
    module, *inputs = made if isinstance(made, (tuple, list)) and made else [made]
    if not isinstance(module, nn.Module):
        raise TypeError(
            f"{text} gave a {type(module).__name__}; return a torch.nn.Module, or (module, inputs)"
        )
    weights = sum(each.numel() for each in module.parameters())
    request.require_memory(weights, 0 if inputs else request.m * request.k)
    match inputs:
        case []:
            subject = Subject(module, (seeded.normal((request.m, request.k), request.dtype, 0),))
        case [Mapping() as keywords]:
            subject = Subject(module, (), dict(keywords))
        case [tuple() | list() as arguments]:
            subject = Subject(module, tuple(arguments))
        case _:
            subject = Subject(module, tuple(inputs))
    if isinstance(module, nn.Linear):  # A layer can be swapped only in a parent.
        subject.module = nn.Sequential(module)
    subject.module.to(request.dtype)
    subject.wants = getattr(file, "filter_fn", subject.wants)
    subject.sqnr_floor = getattr(file, "SQNR_FLOOR", None)

    def in_dtype(tensor: torch.Tensor) -> torch.Tensor:
        return tensor.detach().to(request.dtype) if tensor.is_floating_point() else tensor

    return subject.with_inputs(in_dtype)
