"""A store with the kinds of history that the dashboard shows, and `pawl serve` for a test."""

import http.client
import json
import math
import random
import signal
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode, urlsplit

from support import PAWL

CPU = "xeon-8488c-2c"
OTHER_CPU = "epyc-7763-4c"
COPY_BANDWIDTH = {CPU: 42.0, OTHER_CPU: 30.0}
SHAPES = ("64x1024", "512x4096", "4096x4096", "16384x4096")
HOSTILE_NAME = """parse<img src=x onerror="alert(1)">'</script>\\ é"""
HOSTILE_SUBJECT = """Escape </script><b onclick="alert(1)">bold</b> & 'quotes' 日本語"""
SUBJECTS = (
    "Tidy the row loop",
    "Update the docs",
    "Check sizes early",
    "Share the tail code",
    "Fix a comment",
)
# Speedup, weights over the baseline's, and SQNR.
RECIPES = {"int8wo": (1.8, 0.5, 44.0), "int4wo-32": (2.9, 0.28, 21.5), "float8dq": (0.8, 0.5, 28.0)}


@dataclass
class History:
    """Commits of main, oldest first, and the places in them at which something happens."""

    commits: list
    slower: int  # softmax_forward in bf16 takes 25% longer on CPU, and dispatch gains the function `check`
    faster: int  # rmsnorm_forward takes 30% less
    new_compiler: int  # on OTHER_CPU
    failing: int  # from here on, cross_entropy times out on CPU
    topic: str = ""  # a pull request's commit, off main


def timing(noise, value, **more):
    level = value * math.exp(noise.gauss(0, 0.008))
    samples = [round(level * (1 + abs(noise.gauss(0, 0.015)))) for _ in range(12)]
    return {"unit": "ns", "value": sorted(samples)[6], "samples": samples, **more}


def case(name, suite, params, metrics, **more):
    return {"name": name, "suite": suite, "params": params, "metrics": metrics, **more}


def kernel_cases(history, place, hardware, noise):
    for name, dtype in (
        ("softmax_forward", "bf16"),
        ("softmax_forward", "fp32"),
        ("rmsnorm_forward", "bf16"),
    ):
        for backend, share in (("native", 0.85), ("torch", 0.5)):
            for shape in SHAPES:
                moved = math.prod(map(int, shape.split("x"))) * (4 if dtype == "bf16" else 8)
                cost = moved / (COPY_BANDWIDTH[hardware] * share) + 9000
                if backend == "native" and name == "rmsnorm_forward" and place < history.faster:
                    cost /= 0.7
                if (name, dtype, backend, hardware) == ("softmax_forward", "bf16", "native", CPU):
                    cost *= 1.25 if place >= history.slower else 1
                time = timing(noise, cost)
                bandwidth = moved / time["value"]
                metrics = {
                    "time": time,
                    "bandwidth": {"unit": "GB/s", "value": bandwidth},
                    "bandwidth_share": {"unit": "ratio", "value": bandwidth / COPY_BANDWIDTH[hardware]},
                }
                params = {"backend": backend, "device": "cpu", "dtype": dtype, "shape": shape}
                yield case(name, "kernels", params, metrics)


def runtime_cases(history, place, noise):
    costs = {"Tensor::make(Shape const&)": 5200, "std::vector<long>::reserve": 2100, "find_kernel": 900}
    if place >= history.slower:
        costs["check"] = 820
    functions = [{"name": name, "file": "op.cpp", "line": 12, "cost": cost} for name, cost in costs.items()]
    count = {"unit": "count", "value": sum(costs.values()), "functions": functions}
    yield case("dispatch", "overhead", {"op": "add"}, {"instructions": count})
    yield case(HOSTILE_NAME, "overhead", {"__proto__": "<i>"}, {"time": timing(noise, 5e4)})
    if place < history.failing:
        yield case("cross_entropy", "kernels", {}, {"time": timing(noise, 3e6)})
    else:
        yield case("cross_entropy", "kernels", {}, {}, status="timeout", reason="no result after 60 s")


def model_cases(noise):
    for model, shape, cost in (("linear", "1x4096x4096", 9e5), ("transformer_block", "32x1024x4096", 7e6)):
        subject = {"backend": "native", "device": "cpu", "mode": "eager", "model": model, "shape": shape}
        for recipe, (speedup, weights, sqnr) in {"baseline": (1, 1, None), **RECIPES}.items():
            time = timing(noise, cost / speedup)
            shares = (("linear", 0.8), ("layernorm", 0.15), ("add", 0.05))
            time["functions"] = [{"name": name, "cost": round(time["value"] * part)} for name, part in shares]
            metrics = {
                "time": time,
                "weight_bytes": {"unit": "B", "value": round(2**25 * weights), "exact": True},
                "peak_memory": {"unit": "B", "value": round(2**25 * (weights + 0.25)), "exact": True},
            }
            if sqnr:
                metrics["speedup"] = {"unit": "x", "value": speedup, "better": "higher"}
                metrics["sqnr"] = {"unit": "dB", "value": sqnr, "better": "higher"}
            yield case("model_inference", "models", {**subject, "recipe": recipe}, metrics, tags=["model"])
        params = {**subject, "recipe": "baseline", "sparsity": "2:4"}
        yield case("model_inference", "models", params, {}, status="skipped", reason="needs AVX-512 VBMI2")


def runs_at(history, place, time, noise, **identity):
    for hardware in (CPU, OTHER_CPU):
        results = list(kernel_cases(history, place, hardware, noise))
        if hardware == CPU:
            results += [*runtime_cases(history, place, noise), *model_cases(noise)]
        is_upgraded = hardware == OTHER_CPU and place >= history.new_compiler
        run = {
            "project": "acme/kernels",
            "time": time.isoformat(),
            "hardware": {"name": hardware},
            "toolchain": {"compiler": "gcc 13.2" if is_upgraded else "gcc 12.2"},
            **identity,
        }
        yield {"pawl": 1, "run": run, "results": results}


def make_commits(repository, subjects, branch="main", parent=None):
    """Empty commits, by one process. Returns their hashes, oldest first."""
    start = f"from {parent}\n" if parent else ""
    stream = "".join(
        f"commit refs/heads/{branch}\n"
        f"committer pawl tests <tests@example.invalid> {1700000000 + place} +0000\n"
        f"data {len(subject.encode())}\n{subject}\n{'' if place else start}\n"
        for place, subject in enumerate(subjects)
    )
    subprocess.run(
        ["git", "fast-import", "--quiet"],
        input=stream.encode(),
        cwd=repository.path,
        env=repository.environment,
        check=True,
    )
    return repository.git("rev-list", "--reverse", f"--max-count={len(subjects)}", branch).split()


def fill_store(pawl, repository, count=60):
    """Gives an empty repository `count` measured commits (40 or more), a pull request and an open alert.

    `pawl` runs the program in the repository, as the fixture does.
    """
    history = History([], slower=count - 14, faster=count - 24, new_compiler=count // 4, failing=count - 3)
    subjects = [SUBJECTS[place % len(SUBJECTS)] for place in range(count)]
    subjects[history.slower] = "Check every input of softmax"
    subjects[history.faster] = "Fuse the two passes of rmsnorm"
    subjects[-1] = HOSTILE_SUBJECT
    history.commits = make_commits(repository, subjects)
    (history.topic,) = make_commits(repository, ["Try a wider tile"], "topic", history.commits[-1])
    repository.git("remote", "add", "origin", "https://ci:hush@github.example.invalid/acme/kernels.git")

    noise = random.Random(1)
    present = datetime.now(UTC).replace(microsecond=0)
    runs = []
    for place, commit in enumerate(history.commits):
        time = present - timedelta(hours=5 * (count - place))
        runs += runs_at(history, place, time, noise, commit=commit, branch="main")
    runs += runs_at(history, history.slower - 1, present, noise, commit=history.topic, branch="topic", pr=7)
    file = repository.path / ".git" / "history.json"
    file.write_text(json.dumps(runs))
    pawl("record", file)
    pawl("nightly")
    return history


@contextmanager
def serving(folder, environment, *arguments):
    """Runs `pawl serve` on a free port of loopback, and gives its URL."""
    command = [PAWL, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            assert url.startswith("http://"), "pawl serve did not start"
            yield url
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait(timeout=60) == 0


def request(url, path, method="GET", **headers):
    """The reply of a server that `serving` started, with its `body` read."""
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        reply = connection.getresponse()
        reply.body = reply.read()
        return reply


def get(url, name, **query):
    reply = request(url, f"/api/v1/{name}?{urlencode(query)}")
    assert reply.status == 200, reply.body
    return json.loads(reply.body)
