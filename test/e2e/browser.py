"""Drives the page of `ptoc graph` in Debian's headless Chromium, which opens only files."""

import json

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from harness import TIMEOUT_SECONDS

FLAGS = [
    "--headless=new",
    "--window-size=1500,1000",
    "--no-sandbox",  # It cannot start as root otherwise.
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


def start_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = "/usr/bin/chromium"
    options.ignore_local_proxy_environment_variables()
    for flag in FLAGS:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)


class Page:
    def __init__(self, driver, path):
        self.driver, self.address = driver, path.as_uri()
        driver.get("about:blank")
        for log in ("browser", "performance"):
            driver.get_log(log)
        driver.get(self.address)
        self.wait_until(lambda: self.text("#title"))

    def wait_until(self, condition):
        return WebDriverWait(self.driver, TIMEOUT_SECONDS / 5, 0.05).until(lambda _: condition())

    def wait_for_title(self, start):
        self.wait_until(lambda: self.text("#title").startswith(start) and self.driver.title.startswith(start))

    def find(self, selector):
        return self.wait_until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector))

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((found) => found.textContent)"
        return self.driver.execute_script(script, selector)

    def text(self, selector):
        return "".join(self.texts(selector))

    def mouse(self):
        return ActionChains(self.driver, duration=0)

    def click(self, selector):
        self.find(selector).click()

    def show_stage(self, stage):
        self.click(f"[data-stage={stage}]")
        self.wait_for_title(f"{stage.title()} Graph")

    def show_aspect(self, name, title):
        self.click(f"#aspects button:nth-child({self.texts('#aspects button').index(name) + 1})")
        self.wait_for_title(title)

    def search(self, query):
        """Selects the first match, which brings it into view, and gives its element."""
        box = self.find("#search")
        box.clear()
        box.send_keys(query + "\n")
        self.wait_until(lambda: self.text("#matches").startswith("1 of "))
        return self.find(".item.selected")

    def double_click(self, element):
        """Two clicks of the mouse count as a double one only if the machine is quick enough."""
        script = "arguments[0].dispatchEvent(new MouseEvent('dblclick', {bubbles: true}))"
        self.driver.execute_script(script, element)

    def pick_line(self, text):
        """Clicks the source line that holds `text`."""
        script = """const rows = [...document.querySelectorAll('.line')];
                    const row = rows.find((candidate) => candidate.textContent.includes(arguments[0]));
                    row.scrollIntoView({block: 'center'}); return row"""
        self.driver.execute_script(script, text).click()
        self.wait_until(lambda: text in self.text(".line.marked"))

    def position(self):
        """The x, y and scale of the picture."""
        script = "const m = document.querySelector('#canvas g').getCTM(); return [m.e, m.f, m.a]"
        return self.driver.execute_script(script)

    def fields(self):
        return dict(zip(self.texts("#details dt"), self.texts("#details dd"), strict=True))

    def assert_clean(self):
        """Nothing in the console, and no request but that for the page."""
        assert self.driver.get_log("browser") == []
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        requests = {
            e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"
        }
        assert requests - {"data:,"} == {self.address}
