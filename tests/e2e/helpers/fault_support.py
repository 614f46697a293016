"""Tests that run in a process of their own, below which every stray process can be found."""

import functools

import pytest
from fault_lab import enter_namespaces, in_own_process, require_no_process


def confined(test):
    @functools.wraps(test)
    def run(**fixtures):
        def work():
            test(**fixtures)
            require_no_process(seconds=0)

        in_own_process(work)

    return run


def with_own_mounts(test):
    """As `confined`, in a mount namespace."""

    @functools.wraps(test)
    def work(**fixtures):
        enter_namespaces()
        test(**fixtures)

    @functools.wraps(test)
    def run(**fixtures):
        try:
            in_own_process(enter_namespaces)
        except OSError as error:
            pytest.skip(f"it needs a mount namespace, which this user cannot make: {error}")
        confined(work)(**fixtures)

    return run
