"""Headless Chromium, reading the dashboard. Every step waits for the view, and fails on a console error."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import parse_qsl

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from support import wait_until

DRIVER = shutil.which("chromedriver")
WIDE, NARROW = (1024, 700), (360, 740)

# A page hears of a new address a moment after it has changed, and only then says that it is busy.
WATCH_ADDRESS = """
let heard = location.hash;
addEventListener("hashchange", () => { heard = location.hash; });
for (const name of ["pushState", "replaceState"]) {
  const original = history[name].bind(history);
  history[name] = (...given) => { original(...given); heard = location.hash; };
}
window.drawn = async () => {
  while (heard !== location.hash || document.getElementById("view")?.ariaBusy !== "false") {
    await new Promise((resume) => setTimeout(resume, 5));
  }
};
"""


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.add_argument("--headless=new")
    options.add_argument("--disable-gpu")
    options.add_argument("--disable-dev-shm-usage")
    options.add_argument("--disable-extensions")
    options.add_argument("--disable-smooth-scrolling")
    # No name resolves, so a page that needed a CDN would fail here.
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.add_argument("--no-proxy-server")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium refuses root without it.
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    with webdriver.Chrome(service=Service(DRIVER), options=options) as driver:
        driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH_ADDRESS})
        yield driver


class Page:
    def __init__(self, driver, url):
        self.driver = driver
        self.url = url
        self.emulate(WIDE)

    def emulate(self, size, scheme="light"):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def script(self, text, *arguments):
        return self.driver.execute_script(text, *arguments)

    def settle(self, refused=False):
        """`refused` allows the console's line about a status 4xx from `pawl serve`."""
        self.script("return drawn()")
        logged = [entry["message"] for entry in self.driver.get_log("browser")]
        problems = [line for line in logged if not (refused and "a status of 4" in line)]
        assert not problems, f"the console has: {problems}"

    def open(self, address="", refused=False):
        self.driver.get(f"{self.url}#/{address}")
        self.settle(refused)

    def reload(self):
        self.driver.refresh()
        self.settle()

    def back(self):
        self.driver.back()
        self.settle()

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        found = self.script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText ?? e.textContent)",
            selector,
        )
        return [" ".join(text.split()) for text in found]

    def text(self, selector="main"):
        return self.texts(selector)[0]

    def centred(self, element):
        self.script("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def click(self, selector):
        self.centred(self.find(selector)).click()
        self.settle()

    def follow(self, text, within="main"):
        self.centred(self.find(within).find_element(By.PARTIAL_LINK_TEXT, text)).click()
        self.settle()

    def choose(self, selector, value):
        self.find(f'{selector} option[value="{value}"]').click()
        self.settle()

    def press(self, *keys):
        for key in keys:
            webdriver.ActionChains(self.driver, duration=0).send_keys(key).perform()
            self.settle()

    def chart(self, selector, expression):
        """Evaluates `expression`, in which `chart` is the Chart.js of that canvas."""
        return self.script(
            f"const chart = Chart.getChart(arguments[0]); return {expression}", self.find(selector)
        )

    def point_at(self, selector, first, last=None):
        """Clicks a point of a chart's first line, or drags from it to another."""
        canvas = self.centred(self.find(selector))
        actions = webdriver.ActionChains(self.driver, duration=0)
        for step, index in enumerate((first, first if last is None else last)):
            point = f"chart.getDatasetMeta(0).data[{index}]"
            x, y = self.chart(selector, f"[{point}.x - chart.width / 2, {point}.y - chart.height / 2]")
            actions.move_to_element_with_offset(canvas, round(x), round(y))
            actions = actions.release() if step else actions.click_and_hold()
        before = self.address
        actions.perform()
        wait_until(lambda: self.address != before)
        self.settle()

    @property
    def address(self):
        return self.driver.current_url.partition("#/")[2]

    @property
    def settings(self):
        return dict(parse_qsl(self.address.partition("?")[2]))
