"""A notes server for tests, which speaks MCP over stdio: `python mcp_server.py LOG [FAULT]`.

It keeps notes as files in its folder, and appends what it was asked to LOG. A note's name can make
it misbehave. It doesn't use the SDK, whose import would take most of each test's time.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

NAME = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
TOOLS = [
    {"name": "create_note", "description": "Creates a note.", "inputSchema": NAME},
    {"name": "read_note", "inputSchema": NAME, "annotations": {"readOnlyHint": True}},
    {"name": "list_notes", "inputSchema": {"type": "object"}, "annotations": {"title": "Notes"}},
]


def log(**facts):
    with Path(sys.argv[1]).open("a") as file:
        file.write(json.dumps(facts) + "\n")


def misbehave(fault):
    if fault not in ("hang", "crash", "junk", "flood", "endless"):
        return
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    log(pid=subprocess.Popen([sys.executable, "-Sc", "import time; time.sleep(60)"], **quiet).pid)
    if fault == "crash":
        sys.exit("the disk is on fire")
    if fault == "junk":
        os.write(1, b"\xff not JSON\n")
    while fault in ("flood", "endless"):
        os.write(1, b"y\n" * 1000 if fault == "flood" else b"y" * 2**20)
    time.sleep(60)


def text(words, **keys):
    return {"result": {"content": [{"type": "text", "text": words}], **keys}}


def call(name, arguments):
    note = Path(arguments.get("name", "."))
    misbehave(note.name)
    if name == "create_note":
        if note.exists():
            return text(f"{note} exists", isError=True)
        note.write_text(f"All about {note}")
        return text(f"Created {note}")
    if name == "read_note":
        return text(note.read_text()) if note.exists() else text(f"no note {note}", isError=True)
    return {"error": {"code": -32602, "message": f"no tool {name}"}}


def answer(method, params):
    if method == "initialize":
        misbehave(sys.argv[-1])
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}}
        return {"result": {"protocolVersion": params["protocolVersion"], **about}}
    if method == "tools/list":
        at = int(params.get("cursor", 0))
        after = 1 if sys.argv[-1] == "loop" else at + 1
        more = {"nextCursor": str(after)} if after < len(TOOLS) else {}
        return {"result": {"tools": [TOOLS[at]], **more}}
    return call(params["name"], params["arguments"])


if __name__ == "__main__":
    log(pid=os.getpid(), folder=str(Path.cwd()))
    os.write(1, b"Notes server 1.0 is ready\n")
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            log(method=request["method"])
            reply = answer(request["method"], request.get("params") or {})
            os.write(
                1, json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}).encode() + b"\n"
            )
