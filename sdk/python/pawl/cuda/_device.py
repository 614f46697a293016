"""A case's GPU: finding it, taking turns on it, and measuring on it."""

import re
import sys
from ctypes import byref, c_double, c_int, c_int64, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any

from pawl._state import Action, Body, State
from pawl.cuda._library import (
    CALLBACK,
    CProperties,
    CudaError,
    CWork,
    Unavailable,
    call,
    read_bytes,
    read_text,
)


@dataclass(frozen=True)
class Properties:
    model: str
    mig: str  # The slice, such as "3g.40gb"; empty for a whole GPU.
    memory: int  # Bytes.
    l2_cache: int  # Bytes.
    compute_capability: int  # 80 for 8.0.


def properties_of(index: int) -> Properties:
    found = CProperties()
    call("properties", index, byref(found))
    model, mig = (name.decode(errors="replace") for name in (found.model, found.mig))
    return Properties(model, mig, found.memory, found.l2_cache, found.compute_capability)


def report_gpus() -> dict[str, Any]:
    count = c_int()
    try:
        call("count", byref(count))
        return {
            "driver": read_text("driver_name"),
            "devices": [
                {"model": gpu.model, "memory": gpu.memory} | ({"mig": gpu.mig} if gpu.mig else {})
                for gpu in map(properties_of, range(count.value))
            ],
        }
    except CudaError as error:
        return {"problem": str(error)}


def index_in(state: State) -> int:
    if "device" not in state.params:
        raise ValueError(
            'a case on a GPU needs the parameter device; add "device": ["cuda"] to the benchmark\'s grid'
        )
    if not (match := re.fullmatch("cuda(?::([0-9]{1,9}))?", state.text("device"))):
        raise ValueError(f"the parameter device is '{state.text('device')}'; it must be cuda or cuda:N")
    return int(match[1] or 0)


def handle_of(stream: Any) -> int:
    if stream is None:
        torch = sys.modules.get("torch")
        return handle_of(torch.cuda.current_stream()) if torch and torch.cuda.is_initialized() else 0
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))  # PyTorch's, and CuPy's.
    if not isinstance(handle, int):
        raise TypeError(
            f"a {type(stream).__name__} is no CUDA stream; pass a stream, or its handle as an int"
        )
    return handle


class HeldGpu:
    """The library's HeldGpu. The session owns it, so the GPU is held until the benchmark has returned."""

    def __init__(self, index: int) -> None:
        self.properties = properties_of(index)
        self._handle = c_void_p()
        self._raised: list[BaseException] = []
        self._warning = ""
        call("open", index, byref(self._handle))

    def close(self) -> None:
        handle, self._handle = self._handle, c_void_p()
        call("close", handle)

    def begin_turn(self) -> None:
        call("begin_turn", self._handle)

    def end_turn(self) -> None:
        call("end_turn", self._handle)

    def used_memory(self) -> float:
        return read_bytes("used_memory", self._handle)

    def room(self) -> tuple[float, float]:
        return read_bytes("memory_of_process", self._handle), read_bytes("memory_for_others", self._handle)

    def begin_measuring(self, throttle_threshold: float) -> None:
        call("begin_measuring", self._handle, c_double(throttle_threshold))

    def callback(self, action: Action | None) -> Any:
        """Wraps `action` for the library. ctypes would drop an exception, so it is kept for sample()."""
        if action is None:
            return CALLBACK()

        def run() -> int:
            try:
                action()
            except BaseException as error:
                self._raised.append(error)
                return 0
            return 1

        return CALLBACK(run)

    def sample(self, work: CWork, count: int) -> int:
        nanoseconds = c_int64()
        try:
            call("sample", self._handle, byref(work), c_uint64(count), byref(nanoseconds))
        except CudaError:
            if not self._raised:
                raise
        if self._raised:
            raise self._raised.pop()
        # The worker asks for the warning, and names the case, only after close().
        self._warning = read_text("warning", self._handle, b"{label}")
        return nanoseconds.value

    def warning(self, label: str) -> str:
        return self._warning.replace("{label}", label)


@dataclass(frozen=True)
class StreamBody(Body):
    held: HeldGpu
    work: CWork

    def time(self, iterations: int) -> int:
        return self.held.sample(self.work, iterations)


class Device:
    """The GPU of a case whose `device` parameter is `cuda` or `cuda:N`, or else the one at `index`.

    Make it before the first CUDA call: it waits for its turn on the device, and makes it current.
    """

    def __init__(self, state: State, index: int | None = None) -> None:
        self._state, session = state, state._session
        if not isinstance(session.device, HeldGpu):
            try:
                session.device = HeldGpu(index_in(state) if index is None else index)
            except Unavailable as unavailable:
                state.skip(f"no CUDA device: {unavailable}")
        self._held = session.device

    @property
    def properties(self) -> Properties:
        return self._held.properties

    def require_memory(self, needed_bytes: float) -> None:
        """Skips the case if the device has less free. Call it before allocating."""
        if needed_bytes > (free := read_bytes("free_memory")):
            self._state.skip(
                f"needs {needed_bytes / 2**30:.1f} GiB of GPU memory, and {free / 2**30:.1f} GiB is free"
            )

    def require_compute_capability(self, least: int) -> None:
        """Skips the case on an older device. 90 is 9.0."""
        if (own := self.properties.compute_capability) < least:
            self._state.skip(
                f"needs compute capability {least / 10:.1f}, "
                f"and the {self.properties.model} has {own / 10:.1f}"
            )

    def measure(
        self,
        iteration: Action,
        *,
        stream: object = None,
        prepare: Action | None = None,
        cold: bool = True,
        hide_launch: bool = True,
        throttle_threshold: float = 0.75,
    ) -> None:
        """Replaces State.measure(). `iteration` queues its work on `stream`, and need not wait for it.

        Args:
            stream: A stream or its handle. By default PyTorch's current one, or else CUDA's default stream.
            prepare: Runs unmeasured before each iteration.
            cold: Empties the L2 cache before each iteration. Otherwise iterations run back to back.
            hide_launch: Holds the stream until the iteration is queued. Turn it off where the cost of
                launching is part of what you measure, or where the iteration waits for the device.
            throttle_threshold: A sample is taken again if the clock fell below this share of its default
                rate; 0 keeps them all.
        """
        held = self._held
        work = CWork(
            handle_of(stream), held.callback(iteration), held.callback(prepare), bool(cold), bool(hide_launch)
        )
        held.begin_measuring(throttle_threshold)
        self._state._serve(StreamBody(iteration, prepare, lambda: call("wait"), held, work))
