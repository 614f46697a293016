"""What the dashboard of a store costs: to write, to serve to many clients, and to show in a browser."""

import http.client
import json
import random
import shutil
import statistics
import subprocess
import time
import urllib.parse
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from long_history import LongHistory
from processes import PAWL
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from trials import Record

CLIENTS = 36
VISITS = 3
# Gives the milliseconds from the start of the navigation to the frame after the view is filled.
UNTIL_SHOWN = """
const look = () => document.querySelector("#view[aria-busy=false] section")
  ? requestAnimationFrame(() => arguments[0](performance.now())) : setTimeout(look, 5);
look();
"""


@contextmanager
def serving(history: LongHistory) -> Iterator[tuple[str, subprocess.Popen[str]]]:
    with subprocess.Popen(
        [PAWL, "serve", "--port", "0"],
        cwd=history.folder,
        env=history.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as server:
        try:
            assert server.stdout is not None
            yield server.stdout.readline().strip(), server
        finally:
            server.terminate()


def ask(url: str, name: str) -> http.client.HTTPResponse:
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc)
    connection.request("GET", "/api/v1/" + name)
    reply = connection.getresponse()
    if reply.status != http.client.OK:
        raise SystemExit(f"{name}: {reply.read().decode()}")
    return reply


def seconds_to_fetch(url: str, name: str) -> float:
    """The clients share the server's cores, so they read each reply and keep none of it."""
    buffer = bytearray(1 << 18)
    start = time.perf_counter()
    with ask(url, name) as reply:
        while reply.readinto(buffer):
            pass
    return time.perf_counter() - start


def series_ids(url: str) -> list[str]:
    return [series["id"] for series in json.load(ask(url, "index"))["series"]]


def requests_of_reader(history: LongHistory, series: str) -> dict[str, str]:
    """What the pages ask for when one visits each view."""
    head, base = history.commits[0][0], history.commits[1][0]
    plain = {name: name for name in ("overview", "index", "kernels", "recipes")}
    return plain | {
        "series": f"series/{series}",
        "compare": f"compare?base={base}&head={head}",
        "details": f"details?commit={head}&series={series}",
    }


def time_api(history: LongHistory) -> dict[str, Record]:
    """One reader's first requests, and the medians when many read at once, each in its own order."""
    start = time.perf_counter()
    with serving(history) as (url, server):
        figures = {"serve, until ready": {"seconds": time.perf_counter() - start}}
        ids = series_ids(url)
        for kind, name in requests_of_reader(history, ids[0]).items():
            figures[f"API {kind}, first"] = {"seconds": seconds_to_fetch(url, name)}
        seconds = defaultdict(list)

        def read(client: int) -> None:
            chance = random.Random(client)
            requests = list(requests_of_reader(history, chance.choice(ids)).items())
            for kind, name in chance.sample(requests, len(requests)):
                seconds[kind].append(seconds_to_fetch(url, name))

        with ThreadPoolExecutor(CLIENTS) as clients:
            list(clients.map(read, range(CLIENTS)))
        kibibytes = Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]
    figures["serve, until ready"]["megabytes"] = int(kibibytes) * 1024 / 1e6
    return figures | {
        f"API {kind}, {CLIENTS} clients": {"seconds": statistics.median(seconds[kind])}
        for kind in sorted(seconds)
    }


def start_chromium() -> Any:
    options = webdriver.ChromeOptions()
    for flag in ("headless=new", "no-sandbox", "disable-gpu", "window-size=1280,900", "no-proxy-server"):
        options.add_argument("--" + flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def seconds_to_show(browser: Any, url: str) -> float:
    browser.get("about:blank")
    browser.execute_cdp_cmd("Network.clearBrowserCache", {})
    browser.get(url)
    return float(browser.execute_async_script(UNTIL_SHOWN)) / 1000


def time_views(history: LongHistory, site: Path) -> dict[str, Record]:
    figures = {}
    with serving(history) as (live, _), start_chromium() as browser:
        views = {name: name for name in ("series", "compare", "kernels", "recipes")}
        views = {"overview": ""} | views | {"one series": f"series/{series_ids(live)[0]}"}
        for mode, url in (("live", live), ("from a file", (site / "index.html").as_uri())):
            for view, address in views.items():
                visits = [seconds_to_show(browser, f"{url}#/{address}") for _ in range(VISITS)]
                figures[f"view {view}, {mode}"] = {"seconds": statistics.median(visits)}
    return figures
