import doctest
import json
import re
import shlex
from pathlib import Path

import pytest
from support.apps import REPO

import user_task_generation

PAGES = [REPO / "README.md", REPO / "CONTRIBUTING.md", *sorted((REPO / "docs").glob("*.md"))]
API = REPO / "docs" / "api.md"
README = PAGES[0].read_text("utf-8")


def test_the_api_examples_print_what_they_show():
    failed, attempted = doctest.testfile(str(API), module_relative=False, encoding="utf-8")
    assert (failed, attempted > 20) == (0, True)


def test_the_episode_example_prints_what_it_shows():
    page = str(REPO / "docs" / "episodes.md")
    failed, attempted = doctest.testfile(page, module_relative=False, encoding="utf-8")
    assert (failed, attempted > 5) == (0, True)


def test_the_api_page_names_all_that_is_public():
    named = set(re.findall(r"`(\w+)[`(]", API.read_text("utf-8")))
    assert set(user_task_generation.__all__) - named == set()


def test_the_readmes_asset_yields_the_task_that_it_shows(cli):
    *files, (command, shown) = re.findall(r"`([^`\n]+)`:\n\n```json\n(.*?)```", README, re.DOTALL)
    Path("asset").mkdir()
    for name, text in files:
        Path(name).write_text(text, encoding="utf-8")
    cli(*shlex.split(command)[1:])
    assert (
        json.loads(shown)
        in json.loads(Path("asset/user_task/inbox_tasks.json").read_bytes()).values()
    )


def test_the_readmes_task_from_data_is_what_preview_prints(cli):
    [(command, shown)] = re.findall(r"`([^`\n]+)` prints:\n\n```text\n(.*?)```", README, re.DOTALL)
    assert cli(*shlex.split(command)[1:]).stdout.strip() == shown.strip()


def test_the_readmes_episode_runs():
    [code] = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    names = {}
    exec(code, names)
    assert names["episode"].grade().reward == 0
    assert json.loads(names["episode"].messages[2]["content"])["status"] == "ok"


def test_the_readmes_tour_runs(cli):
    [tour] = re.findall(r"```console\n(.*?)```", README, re.DOTALL)
    for line in tour.splitlines():
        cli(*shlex.split(line)[1:])
    grades = Path("talks_grades.jsonl").read_bytes().splitlines()
    assert [json.loads(line)["passed"] for line in grades] == [True] * 50


def prose_of(page):
    return re.sub(r"^(`{3,}).*?^\1$", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose_of(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]
    assert page.name == "README.md" or f"{page.name})" in README
