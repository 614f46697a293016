"""Loading torch.compile, and reading what it has done."""

import contextlib
import functools
import os
import re
from pathlib import Path
from typing import Any

import torch

LONGEST_REASON = 200
# Operators of any other library may be written in Python, which the generated code does not show.
FOREIGN_OPERATOR = re.compile(r"torch\.ops\.(?!(aten|prims|inductor|mkl|mkldnn|onednn|_quantized)\b)\w+\.")


def cache_folder() -> Path:
    """Inductor's, which pawl sets for each side of a paired run."""
    from torch._inductor.runtime.cache_dir_utils import cache_dir

    return Path(cache_dir())


def use_cache_folder(folder: Path) -> None:
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(folder)
    os.environ["TRITON_CACHE_DIR"] = str(folder / "triton")


@functools.cache
def configure(counting: bool) -> None:
    import torch._functorch.config as autograd_config
    import torch._inductor.config as inductor_config

    # A backward pass that is repeated must leave its saved tensors whole.
    autograd_config.donated_buffer = False
    if not counting:
        return
    # Valgrind shows another processor, so what was built outside it may not run.
    use_cache_folder(cache_folder() / "counted")
    # A graph from the cache is called through other wrappers than a fresh one.
    inductor_config.fx_graph_cache = False
    autograd_config.enable_autograd_cache = False
    # Each of these would start, and import PyTorch in, more processes under Valgrind.
    inductor_config.compile_threads = 1
    inductor_config.cpp.vec_isa_ok = True


def probe_machine() -> None:
    """The probes take seconds and hold nothing of a project, so both sides use Inductor's default folder."""
    own = cache_folder()
    with contextlib.suppress(ImportError, OSError):
        from torch._inductor.cpu_vec_isa import pick_vec_isa

        del os.environ["TORCHINDUCTOR_CACHE_DIR"]
        pick_vec_isa()
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(own)


@functools.cache
def load(device: torch.device, counting: bool) -> None:
    """Loading the compiler and probing the machine are no cost of any module."""
    from torch._inductor.codecache import PyCodeCache

    configure(counting)
    if not counting:
        probe_machine()
    torch.compile(lambda x: x + 1)(torch.ones(64, device=device))
    torch._dynamo.utils.counters.clear()
    PyCodeCache.modules.clear()


def load_for_case(request: dict[str, Any]) -> None:
    params = request.get("params", {})
    if params.get("mode") == "compiled" and params.get("device", "cpu") == "cpu":
        load(torch.device("cpu"), request.get("measure") == "instructions")


def source_file(path: str) -> str:
    """A path that is the same on both sides."""
    return path.rpartition("-packages/")[2].removeprefix(os.getcwd() + os.sep)


class GraphBreaks:
    """The breaks in all that is compiled after this object is made."""

    def __init__(self) -> None:
        import torch._dynamo

        self._earlier_graphs = self._graphs()
        self._earlier_reasons = len(torch._dynamo.utils.graph_break_reasons)

    @staticmethod
    def _graphs() -> int:
        return int(torch._dynamo.utils.counters["stats"]["unique_graphs"])

    def places(self) -> list[dict[str, Any]]:
        """Each break's reason, with the innermost line outside PyTorch that led to it."""
        found: dict[tuple[str, int], str] = {}
        for each in torch._dynamo.utils.graph_break_reasons[self._earlier_reasons :]:
            frames = [frame for frame in each.user_stack if "-packages/torch/" not in frame.filename]
            frame = (frames or each.user_stack or [None])[-1]
            place = (source_file(frame.filename), frame.lineno or 0) if frame else ("", 0)
            reason = each.reason.strip().partition("\n")[0][:LONGEST_REASON]
            found.setdefault(place, "a branch on a tensor's value" if "generic_jump" in reason else reason)
        return [
            {"name": reason, "file": file, "line": line, "cost": 1} for (file, line), reason in found.items()
        ]

    def count(self) -> int:
        """torch._dynamo.explain counts one less than the graphs, and so misses a break at either end."""
        return max(self._graphs() - self._earlier_graphs - 1, len(self.places()))


def generated_code() -> str | None:
    """What Inductor has generated in this process, without its comments, which hold paths."""
    from torch._inductor.codecache import PyCodeCache

    texts = sorted({Path(module.__file__).read_text() for module in PyCodeCache.modules})
    code = "".join(sorted(re.sub(r"(?m)^\s*(# |//).*", "", text) for text in texts))
    return None if FOREIGN_OPERATOR.search(code) else code
