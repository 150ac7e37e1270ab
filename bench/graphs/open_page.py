"""Times writing and opening the page of a graph of 2,000 nodes. Fails if opening takes 2 s."""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

PTOC = Path(__file__).resolve().parents[2] / "build/bin/ptoc"
FEWEST_NODES = 2000
MOST_SECONDS = 2
RUNS = 5

# Each layer reads the input, so the graph has long edges as well as a long chain.
CHAIN = "  h = x\n" + "".join(f"  h = exp(h * {1 + i / 1000}) - x\n" for i in range(250)) + "  y[:] = h\n"
LAYERS = (
    "  h = x\n"
    + "".join(f"  h = h + softmax(matmul(h * {1 + i / 1000}, w, f32), -1)\n" for i in range(112))
    + "  y[:] = h\n"
)
WIDE = "".join(f"  y[{i}] = sqrt(abs(x[{i}])) * {i + 2}\n" for i in range(134))
PROGRAMS = {"chain": CHAIN, "layers": LAYERS, "wide": WIDE}

# The second frame starts once the first has been drawn.
UNTIL_DRAWN = """const done = arguments[0];
requestAnimationFrame(() => requestAnimationFrame(() =>
  done([performance.now(), document.querySelectorAll('#canvas .item:not(.box)').length])));"""


def start_chromium() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = "/usr/bin/chromium"
    options.ignore_local_proxy_environment_variables()
    for flag in ("headless=new", "window-size=1500,1000", "no-sandbox", "disable-dev-shm-usage"):
        options.add_argument(flag)
    for flag in ("disable-background-networking", "no-proxy-server", "host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(flag)
    return webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)


def write_page(body: str, page: Path) -> float:
    source = page.with_suffix(".pto")
    source.write_text(f"kernel k(x: f32[256, 256], w: f32[256, 256], out y: f32[256, 256]) {{\n{body}}}\n")
    start = time.perf_counter()
    subprocess.run([PTOC, "graph", source, "-o", page], check=True)
    return time.perf_counter() - start


def open_page(browser: webdriver.Chrome, page: Path) -> tuple[float, int]:
    """The seconds from the start of the navigation until the Tensor Graph is drawn, and its nodes."""
    browser.get("about:blank")
    browser.get(page.as_uri())
    milliseconds, nodes = browser.execute_async_script(UNTIL_DRAWN)
    return milliseconds / 1000, nodes


def main() -> int:
    print("| Graph | Nodes | Page, MiB | To write, s | To open, s |\n|---|---|---|---|---|")
    passed = True
    with TemporaryDirectory() as folder, start_chromium() as browser:
        for name, body in PROGRAMS.items():
            page = Path(folder, f"{name}.html")
            to_write = write_page(body, page)
            runs = [open_page(browser, page) for _ in range(RUNS)]
            to_open, nodes = statistics.median(seconds for seconds, _ in runs), runs[0][1]
            print(
                f"| {name} | {nodes} | {page.stat().st_size / 2**20:.1f} | {to_write:.2f} | {to_open:.2f} |"
            )
            passed &= nodes >= FEWEST_NODES and to_open < MOST_SECONDS
    return 0 if passed else 1


sys.exit(main())
