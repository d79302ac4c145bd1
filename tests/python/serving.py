"""Starts `reelsense serve` for a test."""

import contextlib
import os
import subprocess

from conftest import BINARY

POSITIVE_TEXT = "A wonderful, brilliant film. I loved it."
NEGATIVE_TEXT = "A terrible, boring waste of time. The worst film I have seen."


@contextlib.contextmanager
def start_server(*options, key=None):
    """The process of a server on a free port, with its address as `url`."""
    environment = {name: value for name, value in os.environ.items() if name != "REELSENSE_API_KEY"}
    if key is not None:
        environment["REELSENSE_API_KEY"] = key
    arguments = [BINARY, "serve", "--port", "0", *map(str, options)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(arguments, env=environment, **pipes) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("Listening on http://127.0.0.1:"), line or process.stderr.read()
            process.url = line.split()[-1]
            yield process
        finally:
            process.kill()
