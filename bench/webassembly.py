"""Times the npm package and DistilBERT in ONNX Runtime Web, side by side in Chromium.

python -m bench.webassembly DATA_DIR target/npm/reelsense-*.tgz
"""

import argparse
import functools
import http.server
import json
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .measure import call_in_subprocess, print_header, print_row
from .peers.distilbert import encode_texts, export_onnx
from .reviews import read_labelled

# For each file: the number of its texts that the peer predicts, and the batch sizes that it tries. A review fills the
# peer's matrix products by itself, so a batch of them would only add padding.
INPUTS = {"imdb-test.csv": (16, [1]), "sst-dev.csv": (96, [1, 8])}


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def serve_directory(directory: Path) -> Iterator[str]:
    handler = functools.partial(QuietHandler, directory=str(directory))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def print_comparison(url: str, data_directory: Path, peer_files: dict[str, str]) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))

        def measure_rate(function: str, texts: list[str] | list[list[int]], *arguments: object) -> float:
            """Texts for each CPU second of a new page, in the job that a function of webassembly.js prepares."""
            with browser.new_page() as page:
                page.goto(url)
                call = f"(await import('./webassembly.js')).{function}(...JSON.parse(json))"
                page.evaluate(f"async (json) => {{ runJob = await {call} }}", json.dumps([texts, *arguments]))
                session = page.context.new_cdp_session(page)
                session.send("Performance.enable")

                def get_cpu_seconds() -> float:
                    metrics = session.send("Performance.getMetrics")["metrics"]
                    return next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")

                start = get_cpu_seconds()
                page.evaluate("async () => { await runJob() }")
                return len(texts) / (get_cpu_seconds() - start)

        print(f"Chromium {browser.version}; texts a CPU second, on one thread")
        print_header("Texts", "reelsense", "DistilBERT", "Ratio to its best")
        for name, (peer_text_count, batch_sizes) in INPUTS.items():
            texts, _ = read_labelled(data_directory / name)
            ids = encode_texts(texts[:peer_text_count])
            rate = measure_rate("prepareReelsense", texts)
            peer_rates = {
                precision: max(measure_rate("prepareDistilbert", ids, file, size) for size in batch_sizes)
                for precision, file in peer_files.items()
            }
            details = "; ".join(f"{precision} {peer_rate:.2f}" for precision, peer_rate in peer_rates.items())
            print_row(name, f"{int(rate):,}", details, f"{int(rate / max(peer_rates.values())):,}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("package", type=Path, help="the tarball from scripts/build-npm-package.sh")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        packages = [str(arguments.package.resolve()), "onnxruntime-web"]
        subprocess.run(["npm", "install", "--silent", "--prefix", directory_name, *packages], check=True)
        subprocess.run(["npm", "list", "--prefix", directory_name], check=True)
        shutil.copy(Path(__file__).with_suffix(".js"), directory)
        peer_files = call_in_subprocess(export_onnx, directory)
        with serve_directory(directory) as url:
            print_comparison(url, arguments.data_directory, peer_files)


if __name__ == "__main__":
    main()
