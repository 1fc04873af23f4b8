"""Running `taskgen serve` in a process of its own, on 127.0.0.1."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

SERVE = [sys.executable, "-m", "user_task_generation", "serve"]


def over_stdio(*args, **options):
    """The SDK's client of a server that it starts."""
    from mcp import Client, StdioServerParameters

    command = StdioServerParameters(command=SERVE[0], args=[*SERVE[1:], *args], env={**os.environ})
    return Client(command, **options)


@contextmanager
def over_http(*args, **variables):
    """The URL that opens episodes. The server's stderr is in serve.log."""
    command = [*SERVE, *args, "--http", "0"]
    with (
        Path("serve.log").open("w") as log,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True, env=os.environ | variables
        ) as server,
    ):
        try:
            url = server.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:"), Path("serve.log").read_text()
            yield url
        finally:
            server.terminate()
    assert server.returncode == 0
    assert "Traceback" not in Path("serve.log").read_text()


def async_http(**options):
    import httpx2

    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
    return httpx2.AsyncClient(trust_env=False, timeout=120, limits=limits, **options)


def client_of(url, http, **options):
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    return Client(streamable_http_client(url, http_client=http), **options)


def transcripts(path="transcripts.jsonl"):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]
