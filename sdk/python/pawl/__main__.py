"""Runs a script or a module as Python would, and then serves the benchmarks that it has registered."""

import importlib.util
import os
import sys
import types
from importlib.machinery import ModuleSpec
from pathlib import Path

from pawl._paths import arrange_path
from pawl._worker import serve

USAGE = "Usage: python -m pawl (SCRIPT | -m MODULE) [ARGUMENT...]"


def find_module(name: str) -> ModuleSpec | None:
    try:
        spec = importlib.util.find_spec(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            return None
        raise
    if spec and spec.submodule_search_locations is not None:
        return importlib.util.find_spec(f"{name}.__main__") or spec
    return spec


def run_as_main(file: str, arguments: list[str], spec: ModuleSpec | None = None) -> None:
    # Unlike runpy, this leaves the module in place, where pickle and torch.compile look for it.
    module = types.ModuleType("__main__")
    vars(module).update(__file__=file, __spec__=spec, __package__=spec.parent if spec else None)
    sys.modules["__main__"] = module
    sys.argv = [file, *arguments]
    exec(compile(Path(file).read_bytes(), file, "exec"), vars(module))


def main(arguments: list[str]) -> None:
    if arguments and arguments[0].startswith("-m") and arguments[0] != "-m":
        arguments = ["-m", arguments[0][2:], *arguments[1:]]
    match arguments:
        case ["-m", name, *rest]:
            arrange_path([os.getcwd()])
            spec = find_module(name)
            if spec is None or spec.origin is None:
                serve(f"there is no module '{name}'; correct the name, or add a 'build:' that installs it")
            if spec.submodule_search_locations is None and spec.origin.endswith(".py"):
                run_as_main(spec.origin, rest, spec)
            else:
                importlib.import_module(name)
        case [script, *rest] if os.path.isfile(script):
            arrange_path([os.path.dirname(os.path.realpath(script)), os.getcwd()])
            run_as_main(os.path.abspath(script), rest)
        case _:
            print(USAGE, file=sys.stderr)
            sys.exit(2)
    serve()


if __name__ == "__main__":
    main(sys.argv[1:])
