import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.apps import argument, composition, integer, one_of, operation, step, write_app

MAIL = {
    "MailLaunch": operation("Open Mail.", provides=["open"]),
    "mail.write": operation(
        "Write to {{ to }} about {{ subject }}.",
        arguments=[
            one_of("to", "Ada", "Björn", "陈伟"),
            argument("subject", "select_from_options", options=[f"plan {n}x" for n in range(99)]),
        ],
        description="Start a draft.",
        requires=["open"],
        provides=["draft"],
    ),
    "MailSend": operation("Send it.", requires=["draft"]),
    "MailPin": operation("Pin message {{ number }}.", arguments=[integer("number", 1000, 9999)]),
    "MailFlag": operation("Flag a message.", arguments=[integer("position", 100, 999)]),
    "MailSnooze": operation(
        "Snooze until {{ day | spoken_date }}.",
        arguments=[one_of("day", "2031-05-06", "2031-07-08")],
    ),
}
MAIL_COMPOSITIONS = {
    "send": composition("MailLaunch", "mail.write", "MailSend"),
    "pin": composition("MailLaunch", "MailPin"),
    "pin_twice": composition("MailLaunch", "MailPin", "MailPin"),
    "flag": composition("MailLaunch", "MailPin", "MailFlag"),
    "snooze": composition("MailLaunch", "MailPin", step("MailSnooze")),
}


@pytest.fixture
def make_tasks(cli):
    """Generate `<name>.jsonl`, and return its records."""

    def make(*flags, name="mail", count=120, app=(MAIL, MAIL_COMPOSITIONS)):
        write_app(*app, name=name)
        place = ("--out-dir", ".", "--out-file", f"{name}.jsonl")
        cli("generate", name, *place, "--num-tasks", count, "--now", "2031-01-02T09:00Z", *flags)
        return _rows(f"{name}.jsonl")

    return make


@pytest.fixture
def gappy(make_tasks):
    """The records of `mail.jsonl`, many of which lack a step or a value."""
    return make_tasks("--instruction-dropoff-prob-range", "0.3")


@pytest.fixture(scope="session")
def write_records():
    """Write tasks by hand. Each is given as the keys in which it differs from a plain one."""

    def write(path, *changes):
        call = {"primitive_operation": "Do", "instruction": "Do it.", "arguments": {}}
        plain = {"instruction": "Do it.", "domain": "demo", "steps": [call], "composition": "c"}
        plain |= {"dropped_steps": [], "unstated": []}
        records = [{"id": f"t{n}", **plain, **one} for n, one in enumerate(changes)]
        Path(path).write_text("".join(json.dumps(one) + "\n" for one in records))
        return records

    return write


@pytest.fixture(scope="session")
def rows():
    return _rows


def _rows(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


@pytest.fixture
def offline(tmp_path):
    """Run code in a process whose libraries stay off the network, and return its JSON output."""

    def run(code):
        switches = ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY")
        env = os.environ | dict.fromkeys(switches, "1") | {"HF_HOME": str(tmp_path / "hf")}
        done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run
