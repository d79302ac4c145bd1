"""Retakes docs/page.png. Needs playwright, pillow and Chromium: python docs/screenshot.py [BINARY]"""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
WIDTH = 1200
COLOR_COUNT = 128


def capture_page(url: str) -> bytes:
    """The overview of the example file, down to its aspects."""
    with sync_playwright() as playwright:
        path = os.environ.get("CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})
        page.goto(url)
        page.set_input_files("#file", ROOT / "examples" / "hotel-reviews.csv")
        page.wait_for_selector("[aria-busy=false] #blamed")
        height = page.locator("#blamed").evaluate("card => card.getBoundingClientRect().bottom + scrollY + 14")
        return page.screenshot(
            full_page=True, animations="disabled", clip={"x": 0, "y": 0, "width": WIDTH, "height": height}
        )


def main() -> None:
    binary = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "target" / "release" / "reelsense")
    with subprocess.Popen([binary, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            screenshot = capture_page(server.stdout.readline().split()[-1])
        finally:
            server.terminate()
    image = Image.open(io.BytesIO(screenshot)).convert("RGB")
    # Median cut would spend the palette on the large gray areas, and dull the charts.
    image.quantize(COLOR_COUNT, Image.Quantize.MAXCOVERAGE, kmeans=3).save(ROOT / "docs" / "page.png", optimize=True)


if __name__ == "__main__":
    main()
