"""Seconds to classify a file's texts, from memory, through Python and through the server."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from .measure import CORE_COUNT, measure_best_seconds
from .reviews import read_labelled

HOST = "127.0.0.1"
BATCH_SIZE = 500
CLIENT_COUNT = 2 * CORE_COUNT


def time_python(path: Path, runs: int, model: Path | None = None, explain: bool = False) -> float:
    """Each run loads the model afresh, as the command does."""
    import reelsense

    texts, _ = read_labelled(path)
    job = reelsense.Model.explain if explain else reelsense.Model.predict
    return measure_best_seconds(lambda: job(reelsense.load(model), texts), runs)


@contextmanager
def start_server(model: Path | None) -> Iterator[int]:
    """Yields the port of a server that is ready."""
    with socket.create_server((HOST, 0)) as unused:
        port = unused.getsockname()[1]
    command = [os.environ["REELSENSE_BIN"], "serve", "--host", HOST, "--port", str(port), "--quiet"]
    command += ["--max-text-mb", "16", "--max-body-mb", "32", *(["-m", str(model)] if model else [])]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            while True:
                time.sleep(0.1)
                if process.poll() is not None:
                    raise subprocess.CalledProcessError(process.returncode, command)
                with socket.socket() as probe:
                    if probe.connect_ex((HOST, port)) == 0:
                        break
            yield port
        finally:
            process.terminate()


def time_server(path: Path, runs: int, model: Path | None = None) -> float:
    """The clients share the server's cores, so they encode before the clock starts and decode after it stops."""
    texts, _ = read_labelled(path)
    batches = [texts[start : start + BATCH_SIZE] for start in range(0, len(texts), BATCH_SIZE)]
    bodies = [json.dumps({"inputs": [[text] for text in batch]}).encode() for batch in batches]
    responses = [b""] * len(bodies)

    def client(first: int) -> None:
        with closing(HTTPConnection(HOST, port)) as connection:
            for index in range(first, len(bodies), CLIENT_COUNT):
                connection.request("POST", "/predict", bodies[index], {"Content-Type": "application/json"})
                response = connection.getresponse()
                responses[index] = response.read()
                if response.status != 200:
                    raise RuntimeError(f"the server answered {response.status}: {responses[index].decode()}")

    with start_server(model) as port, ThreadPoolExecutor(CLIENT_COUNT) as pool:
        seconds = measure_best_seconds(lambda: list(pool.map(client, range(CLIENT_COUNT))), runs)
    if sum(len(json.loads(result)) for result in responses) != len(texts):
        raise RuntimeError("the server did not answer for every text")
    return seconds
