"""The bundled apps' targets and orders, tried with wrong answers and with fair ones."""

import json
from collections import Counter
from functools import cache
from itertools import combinations

import pytest
from support.apps import REPO
from support.episodes import calls_of, codes, graded

from user_task_generation import Environment, generate, load_app

SUFFIX = "_primitive_operation.json"
WITH_DATA = {path.name.removesuffix("_data.json") for path in REPO.glob("asset/data/*")}
APPS = sorted(
    {path.name.removesuffix(SUFFIX) for path in REPO.glob(f"asset/*/*{SUFFIX}")} - WITH_DATA
)

# The reads that go to a target. They are listed here so that one without `selects` is noticed.
GOES_TO = {
    "BingSearchQuery", "BingOpenImageSearch", "BingOpenVideoSearch", "BingOpenNewsSearch",
    "BingSearchShopping", "BingSearchNearby", "CalculatorSwitchMode", "ClockSwitchTab",
    "ExcelGoToSheet", "FileExplorerOpenItemWithPath", "FileExplorerOpenItem",
    "FileExplorerSearchItem", "NotepadOpenFile", "NotepadOpenRecentFile", "NotepadGoToLine",
    "NotepadFindText", "PowerPointGotoSlideEditingMode", "PowerPointSelectTextBox",
    "WindowsSettingsNavigatePage", "WindowsSettingsSearchAndNavigate", "WordSelectText",
    "WordSelectSentenceWithTheText", "WordSelectParagraphWithTheText", "WordSelectLineWithTheText",
    "WordMoveCursorLeftofText", "WordMoveCursorRightofText", "find_customer",
}  # fmt: skip
# After these, nothing depends on where the step before them went.
LEAVES_THE_TARGET = {
    "BingOpenVideoSearch", "BingCopilotSearch", "FileExplorerNewTab", "FileExplorerSearchRemove",
}  # fmt: skip


@cache
def sample(name):
    """An environment, and two tasks of each composition."""
    app = load_app(name)
    env = Environment(generate(app, count=12 * len(app.compositions), seed=14))
    seen, tasks = Counter(), []
    for task in env.tasks:
        seen[task.composition] += 1
        if seen[task.composition] <= 2:
            tasks.append(task)
    assert seen.keys() == set(app.compositions)
    return env, tasks


def other_values(tasks, name, arguments):
    if name == "CalculatorSwitchMode":
        return {"mode_name": "Area" if arguments["mode_name"] != "Area" else "Speed"}
    steps = (step for task in tasks for step in task.steps)
    return next(
        step.arguments
        for step in steps
        if step.primitive_operation == name and step.arguments != arguments
    )


@pytest.mark.parametrize("name", [name for name in [*APPS, "desktop"] if name != "vlc"])
def test_a_wrong_target_fails_and_a_detour_that_comes_back_passes(name):
    env, tasks = sample(name)
    tried = 0
    for task in tasks:
        calls = calls_of(task)
        assert graded(env, task, calls).passed, task.composition
        for index, (operation, arguments) in enumerate(calls[:-1]):
            following = calls[index + 1][0]
            if operation not in GOES_TO or following in LEAVES_THE_TARGET:
                continue
            before, after = calls[: index + 1], calls[index + 1 :]
            wrong = (operation, other_values(env.tasks, operation, arguments))
            detour = [*before, wrong, calls[index], *after]
            if operation == "FileExplorerOpenItem":
                detour = [*calls[:index], wrong, ("FileExplorerBack", {}), *calls[index:]]
            place = (task.composition, operation)
            assert "wrong-target" in codes(graded(env, task, [*before, wrong, *after])), place
            assert graded(env, task, detour).passed, place
            tried += 1
    assert tried >= 10


def with_calls(name, composition, index, inserted, dropped=()):
    """Grades the reference with calls put in before step `index`, and some steps left out."""
    env, tasks = sample(name)
    task = next(one for one in tasks if one.composition == composition)
    calls = calls_of(task)
    tools = {tool["function"]["name"]: tool["function"] for tool in env.start(task.id).tools}
    extra = []
    for short, *values in inserted:
        operation = min((one for one in tools if one.endswith(short)), key=len)
        # A tuple stands for an argument of one of the task's steps.
        values = [calls[one[0]][1][one[1]] if isinstance(one, tuple) else one for one in values]
        names = tools[operation]["parameters"]["properties"]
        extra.append((operation, dict(zip(names, values, strict=True))))
    kept = [[] if at in dropped else [call] for at, call in enumerate(calls)]
    plan = [call for part in (*kept[:index], extra, *kept[index:]) for call in part]
    return graded(env, task, plan)


NEXT, PREVIOUS = ["NextSlideEditingMode"], ["PreviousSlideEditingMode"]
FAIR = [
    ("file_explorer", "delete_file", 2, [["OpenItem", "Old"], ["Back"]]),
    ("file_explorer", "delete_file", 2, [["OpenItem", "Old"], ["Up"]]),
    ("file_explorer", "delete_file", 2, [["Up"], ["Back"], ["Forward"], ["Back"]]),
    ("file_explorer", "delete_file", 2, [["SearchItem", "tax"], ["OpenItem", "tax.pdf"]]),
    ("file_explorer", "delete_file", 1, [["NewWindow"]], [0]),
    ("file_explorer", "copy_file", 3, [["NewTab"]]),
    ("file_explorer", "move_up_a_level", 4, [["Up"], ["Back"]]),
    ("file_explorer", "copy_out_of_subfolder", 5, [["OpenItemWithPath", (1, "path")]]),
    ("file_explorer", "copy_out_of_subfolder", 4, [["Up"]], [4]),
    ("file_explorer", "copy_out_of_subfolder", 4, [["OpenItemWithPath", (1, "path")]], [4]),
    ("powerpoint", "add_a_logo", 2, [["GotoSlideEditingMode", 1]]),
    ("powerpoint", "change_a_layout", 3, [NEXT, PREVIOUS]),
    ("word", "add_a_figure", 4, [["MoveCursorToEnd"]]),
    ("notepad", "add_to_file", 2, [["GoToLine", 1]]),
    ("notepad", "replace_everywhere", 2, [["FindText", "old"]]),
    ("calculator", "add_two_numbers", 1, [["SwitchMode", "Standard"]], [0]),
    ("calculator", "add_two_numbers", 1, [["SwitchMode", "Scientific"]]),
    ("clock", "back_from_a_trip", 0, [], [0, 1, 3]),
    ("clock", "back_from_a_trip", 0, [], [3]),
    ("windows_settings", "switch_speakers", 2, [["SearchAndNavigate", "Output device"]], [1]),
]
WRONG = [
    ("file_explorer", "delete_file", 2, [["Up"]]),
    ("file_explorer", "delete_file", 2, [["OpenItem", "Old"], ["Back"], ["Forward"]]),
    ("file_explorer", "copy_between_tabs", 6, [["OpenItemWithPath", (3, "path")]]),
    ("file_explorer", "copy_between_tabs", 6, [["SwitchTab", "next"]]),
    ("file_explorer", "restore_file", 4, [["OpenRecycleBin"]]),
    ("file_explorer", "inspect_in_new_tab", 2, [["Up"]]),
    ("excel", "show_a_range", 4, [["SelectCells", "A1"]]),
    ("excel", "show_columns", 3, [["GoToSheet", "Other"]]),
    ("powerpoint", "present_from_a_slide", 4, [["NextSlidePresentationMode"]]),
    ("powerpoint", "present_from_a_slide", 4, [["EndPresentation"]]),
    ("powerpoint", "add_a_logo", 2, [NEXT]),
    ("powerpoint", "add_a_section", 4, [PREVIOUS]),
    ("powerpoint", "animated_shape", 4, [["SelectTextBox", "Agenda"]]),
    ("excel", "total_from_another_sheet", 5, [["GoToSheet", (2, "target_sheet_name")]]),
    ("word", "add_a_closing_note", 3, [["MoveCursorToStart"]]),
    ("word", "style_a_phrase", 3, [["MoveCursorToStart"]]),
    ("notepad", "add_to_file", 2, [["GoToLine", 7]]),
    ("notepad", "add_to_file", 2, [["OpenFile", "C:\\Windows", (1, "file_name")]]),
    ("calculator", "add_two_numbers", 1, [["SwitchMode", "Length"]]),
    ("calculator", "power", 2, [["SwitchMode", "Standard"]]),
    ("clock", "new_alarm", 2, [["SwitchTab", "Timer"]], [1]),
    ("windows_settings", "switch_speakers", 2, [["SearchAndNavigate", "Bluetooth"]]),
]


@pytest.mark.parametrize("case", FAIR, ids=lambda case: case[1])
def test_another_way_to_the_same_target_passes(case):
    assert with_calls(*case).reasons == ()


@pytest.mark.parametrize("case", WRONG, ids=lambda case: case[1])
def test_a_move_that_leaves_the_target_fails(case):
    assert "wrong-target" in codes(with_calls(*case))


def first_task(name, composition):
    env, tasks = sample(name)
    task = next(one for one in tasks if one.composition == composition)
    return env, task, calls_of(task)


def test_a_slide_may_be_reached_one_step_at_a_time():
    env, task, calls = first_task("powerpoint", "present_from_a_slide")
    steps = [("PowerPointNextSlidePresentationMode", {})] * (calls[3][1]["slide_index"] - 1)
    assert graded(env, task, [*calls[:3], *steps]).passed
    assert not graded(env, task, [*calls[:3], *steps[1:]]).passed
    in_the_editor = ("PowerPointGotoSlideEditingMode", calls[3][1])
    assert not graded(env, task, [*calls[:2], in_the_editor]).passed


def test_a_subfolder_may_be_opened_by_its_full_path():
    env, task, calls = first_task("file_explorer", "copy_out_of_subfolder")
    path = f"{calls[1][1]['path']}\\{calls[2][1]['target_item']}"
    plan = [
        calls[0],
        ("FileExplorerOpenItemWithPath", {"path": path}),
        calls[3],
        calls[1],
        calls[5],
    ]
    assert graded(env, task, plan).passed

    env, task, calls = first_task("file_explorer", "extract_and_open")
    path = f"{calls[1][1]['path']}\\{calls[3][1]['target_item']}"
    assert graded(env, task, [*calls[:3], ("FileExplorerOpenItemWithPath", {"path": path})]).passed


@pytest.mark.parametrize(
    ("composition", "order"),
    [
        ("total_under_a_column", [0, 1, 3, 2, 4]),
        ("line_totals", [0, 1, 5, 3, 4, 2]),
        ("growth_rates", [0, 1, 4, 2, 3]),
        ("small_budget", [0, 1, 7, 2, 3, 4, 5, 6, 8]),
    ],
)
def test_cells_may_be_formatted_before_they_are_filled(composition, order):
    env, task, calls = first_task("excel", composition)
    assert graded(env, task, [calls[step] for step in order]).passed


def reads_of(name):
    content = json.loads((REPO / "asset/primitive_operation" / f"{name}{SUFFIX}").read_bytes())
    operations = {key: value for key, value in content.items() if not key.startswith("$")}
    return {
        key
        for key, one in operations.items()
        if one.get("read_only") and not (one.get("implied") or one.get("launch"))
    }


@pytest.mark.parametrize("name", APPS)
def test_reads_outside_an_any_order_swap_only_if_they_are_independent(name):
    (env, tasks), reads = sample(name), reads_of(name)
    swapped = set()
    for task in {task.composition: task for task in tasks}.values():
        calls = calls_of(task)
        starts = {item[0] for group in task.any_order for item in group[1:]}
        for at in sorted({*range(1, len(calls))} - starts):
            plan = [*calls[: at - 1], calls[at], calls[at - 1], *calls[at + 1 :]]
            if {calls[at][0], calls[at - 1][0]} <= reads and graded(env, task, plan).passed:
                swapped.add(task.composition)
    assert swapped == ({"check_stock_and_order"} if name == "retail_support" else set())


@pytest.mark.parametrize("name", [*APPS, "desktop"])
def test_each_pair_of_an_any_order_swaps(name):
    env, tasks = sample(name)
    tried = 0
    for task in tasks:
        calls = calls_of(task)
        for group in task.any_order:
            for first, second in combinations(group, 2):
                order = [
                    *range(first[0]),
                    *second,
                    *range(first[-1] + 1, second[0]),
                    *first,
                    *range(second[-1] + 1, len(calls)),
                ]
                grade = graded(env, task, [calls[step] for step in order])
                assert grade.reasons == (), (task.composition, order)
                tried += 1
    assert tried >= 6


@pytest.mark.parametrize(
    ("name", "composition", "order"),
    [
        ("vlc", "capture_two_frames", [0, 1, 3, 2, 4]),
        ("word", "review_two_places", [0, 1, 2, 4, 3, 5]),
        ("notepad", "edit_two_files", [0, 1, 3, 2, 4, 5]),
        ("windows_settings", "easier_to_see", [0, 1, 3, 2, 4]),
        ("windows_settings", "easier_to_see", [0, 1, 3, 4, 2]),
        ("excel", "start_a_list", [0, 1, 2, 3, 5, 4]),
    ],
)
def test_items_may_not_take_each_others_targets_or_pass_a_later_step(name, composition, order):
    env, task, calls = first_task(name, composition)
    assert not graded(env, task, [calls[step] for step in order]).passed
