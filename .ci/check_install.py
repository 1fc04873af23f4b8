"""Install the package as a user would, and run it in an empty folder.

Once from a wheel built from the sdist, and once from a git URL. Only `serve` gets an extra.
"""

import json
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

REPO = Path(__file__).resolve().parents[1]


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, input="", capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")


def check(source, scripts, empty):
    run(scripts / "python", "-m", "pip", "uninstall", "--yes", "user-task-generation", cwd=empty)
    run(scripts / "python", "-m", "pip", "install", "--no-compile", source, cwd=empty)
    run(scripts / "taskgen", "generate", "bingsearch", cwd=empty)
    tasks = json.loads((empty / "asset/user_task/bingsearch_tasks.json").read_bytes())
    if len({task["instruction"] for task in tasks.values()}) != 10_000:
        sys.exit(f"{source} did not write 10,000 different tasks")
    run(scripts / "taskgen", "init", "mine", cwd=empty)
    run(scripts / "taskgen", "generate", "retail", "--num-tasks", "50", cwd=empty)
    run(
        scripts / "taskgen",
        "report",
        "asset/user_task/bingsearch_tasks.json",
        "--out",
        "r.html",
        cwd=empty,
    )
    run(
        scripts / "taskgen",
        "code",
        "generate",
        "net_revenue",
        "--out-dir",
        "code",
        "--num-tasks",
        "1",
        cwd=empty,
    )


def check_serve(scripts, empty):
    """A client that starts the server and leaves has failed the task, and that is recorded."""
    install = scripts / "python", "-m", "pip", "install", "--no-compile"
    run(*install, "user-task-generation[mcp]", cwd=empty)
    tasks = "asset/user_task/retail_tasks.json"
    first = next(iter(json.loads((empty / tasks).read_bytes())))
    run(scripts / "taskgen", "serve", tasks, "--task-id", first, cwd=empty)
    if json.loads((empty / "transcripts.jsonl").read_bytes())["task_id"] != first:
        sys.exit("serve did not record its episode")


def main():
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        run(sys.executable, "-m", "build", "--outdir", work / "dist", REPO, cwd=work)
        venv.create(work / "venv", with_pip=True)
        scripts = work / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
        sources = {"wheel": next((work / "dist").glob("*.whl"))}
        if (REPO / ".git").exists():
            sources["git URL"] = f"git+{REPO.as_uri()}"
        for label, source in sources.items():
            (work / label).mkdir()
            check(source, scripts, work / label)
            check_serve(scripts, work / label)
            print(f"Installed from a {label}, and ran in an empty folder.")


if __name__ == "__main__":
    main()
