"""Loads libpawl-gpu.so, the C++ SDK's GPU timing. sdk/src/gpu/c_library.cpp defines its interface."""

import ctypes
import functools
import os
from ctypes import byref, c_bool, c_char, c_char_p, c_double, c_int, c_uint64, c_void_p
from typing import Any

VERSION = 1
CALLBACK: Any = ctypes.CFUNCTYPE(c_int)
REMEDY = "let pawl start the worker, or set PAWL_GPU_LIBRARY to lib/pawl/libpawl-gpu.so of an installed pawl"


class CudaError(RuntimeError):
    pass


class Unavailable(CudaError):
    """This machine cannot run a case on a GPU. The message says why."""


ERRORS: dict[int, type[Exception]] = {1: CudaError, 2: Unavailable, 3: ValueError}


class CWork(ctypes.Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("iteration", CALLBACK),
        ("prepare", CALLBACK),
        ("cold", c_bool),
        ("hide_launch", c_bool),
    )


class CProperties(ctypes.Structure):
    _fields_ = (
        ("model", c_char * 256),
        ("mig", c_char * 256),
        ("memory", c_uint64),
        ("l2_cache", c_uint64),
        ("compute_capability", c_int),
    )


@functools.cache
def library() -> ctypes.CDLL:
    # The package that pawl carries has the library under the same prefix. A copy from pip has none.
    prefix, is_carried, _ = __file__.rpartition("/share/pawl/python/")
    path = f"{prefix}/lib/pawl/libpawl-gpu.so" if is_carried else os.environ.get("PAWL_GPU_LIBRARY")
    if not path:
        raise Unavailable(f"this copy of the pawl package has no GPU library; {REMEDY}")
    try:
        loaded = ctypes.CDLL(path)
        version = loaded.pawl_gpu_version()
    except (OSError, AttributeError) as error:
        remedy = "install pawl again" if is_carried else REMEDY
        raise Unavailable(f"pawl's GPU library does not load ({error}); {remedy}") from None
    if version != VERSION:
        raise Unavailable(f"{path} is from another version of pawl than this package; install the same one")
    loaded.pawl_gpu_text.restype = c_char_p
    return loaded


def last_text() -> str:
    return str(library().pawl_gpu_text().decode(errors="replace"))


def call(function: str, *arguments: object) -> None:
    """Calls pawl_gpu_FUNCTION. ctypes passes a plain int in 32 bits, so wrap each address and count."""
    if status := getattr(library(), f"pawl_gpu_{function}")(*arguments):
        raise ERRORS[status](last_text())


def read_text(function: str, *arguments: object) -> str:
    call(function, *arguments)
    return last_text()


def read_bytes(function: str, *arguments: object) -> float:
    """Calls a function that writes an amount of memory through its last argument."""
    amount = c_double()
    call(function, *arguments, byref(amount))
    return amount.value
