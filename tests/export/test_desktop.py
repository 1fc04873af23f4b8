"""`needs`, `edits`, `program` and `opens`, on the bundled operations in compositions of our own."""

import json
import sys
from pathlib import Path

import docx
import openpyxl
import pptx
import pytest
from support.apps import REPO, composition, one_of, operation, step, write_app

from user_task_generation import Environment, TaskgenError, export, generate, load_app, validate

HOME = "C:\\Users\\Docker\\"
BOOK, TEXT, DECK = (f"{HOME}Desktop\\plan.{end}" for end in ("xlsx", "docx", "pptx"))
ON_DESKTOP = ("on my desktop", "on the desktop")
OPENINGS = {
    "excel": ("Excel", {"file_path": BOOK}),
    "word": ("Word", {"filename": TEXT}),
    "powerpoint": ("PowerPoint", {"filename": DECK}),
}


def one_task(app, *steps, **keys):
    """A task that opens a file of a bundled app, and then takes the steps."""
    prefix, path = OPENINGS[app]
    primitives = (REPO / f"asset/primitive_operation/{app}_primitive_operation.json").read_text()
    written = [step(prefix + name, arguments=values) for name, values in steps]
    opening = step(f"{prefix}OpenFile", mapping_id="file", arguments=path)
    only = composition(f"{prefix}Launch", opening, *written, **keys)
    return generate(load_app(*write_app(primitives, {"only": only})), count=1)


def example_of(tasks, out="out"):
    export(tasks, out, format="waa", allow_unscored=True)
    (path,) = Path(out, "examples").rglob("*.json")
    return json.loads(path.read_bytes())


def uploaded(entries):
    (files,) = (one["parameters"]["files"] for one in entries if one["type"] == "upload_file")
    return [one["local_path"].replace("evaluation_examples_windows", "out") for one in files]


def start_and_expected(example):
    return uploaded(example["config"]) + uploaded(example["evaluator"]["postconfig"])


def commands(entries):
    return [one["parameters"]["command"][-1] for one in entries if one["type"] == "execute"]


def formula(cell, text):
    return "SetCellFormula", {"target_cell": cell, "formula": text}


def test_the_expected_workbook_has_the_formulas_values():
    fill = "AutoFillDown", {"start_cell": "D2", "end_cell": "D20"}
    total = "AutoSum", {"target_cells": "D2:D20", "result_cell": "D21"}
    save = "SaveAs", {"filename": "done.xlsx"}
    example = example_of(one_task("excel", formula("D2", "=B2*$C$2"), fill, total, save))
    start, expected = (openpyxl.load_workbook(one).active for one in start_and_expected(example))
    assert start.dimensions == "A1:C20"
    products = [start[f"B{row}"].value * start["C2"].value for row in range(2, 21)]
    assert [cell.value for cell in expected["D"][1:]] == [*products, sum(products)]
    copy = f"{HOME}Desktop\\done.xlsx"
    assert example["evaluator"]["result"][0]["path"] == copy
    assert commands(example["config"])[0].endswith(f"-LiteralPath '{copy}'")
    assert commands(example["evaluator"]["postconfig"]) == []


def test_a_new_sheet_may_stand_anywhere_and_unsaved_work_is_saved_for_the_check():
    example = example_of(one_task("excel", ("CreateNewSheet", {"sheet_name": "Notes"})))
    orders = [openpyxl.load_workbook(one).sheetnames for one in start_and_expected(example)]
    assert orders == [["Sheet1"], ["Sheet1", "Notes"], ["Notes", "Sheet1"]]
    assert example["evaluator"]["conj"] == "or"
    assert "'ctrl', 's'" in commands(example["evaluator"]["postconfig"])[0]


def test_the_expected_document_has_the_replacement_and_the_new_row():
    swap = "FindReplace", {"find_text": "client", "replace_text": "customer"}
    example = example_of(one_task("word", swap, ("InsertTableRow", {"row_index": 2})))
    start, expected = map(docx.Document, start_and_expected(example))
    before, after = ([one.text for one in file.paragraphs] for file in (start, expected))
    assert after == [text.replace("client", "customer") for text in before] != before
    before, after = ([one.text for one in f.tables[0].column_cells(0)] for f in (start, expected))
    assert after == [before[0], "", *before[1:]]


def test_the_expected_presentation_lacks_the_deleted_slide():
    steps = ("GotoSlideEditingMode", {"slide_index": 9}), ("DeleteSlide", {})
    before, after = (
        [slide.shapes.title.text for slide in pptx.Presentation(one).slides]
        for one in start_and_expected(example_of(one_task("powerpoint", *steps)))
    )
    assert len(set(before)) == len(before) > 9
    assert after == before[:8] + before[9:]


@pytest.mark.parametrize(
    ("app", "steps"),
    [
        ("excel", []),
        ("excel", [formula("D2", "=VLOOKUP(A2,A2:B9,2)")]),
        ("excel", [formula("D2", "=D2+1")]),
        ("excel", [formula("D2", "=B2/0")]),
        ("excel", [("SetCellValue", {"target_cell": "B2", "value": "3/4"})]),
        ("excel", [formula("D2", "=B2"), ("DrawChartOverData", {})]),
        ("excel", [formula("D2", "=B2"), ("SaveAs", {"filename": "out.csv"})]),
        ("word", [("MoveCursorToEnd", {}), ("InsertText", {"text": "It's done."})]),
        ("word", [("FindReplace", {}), ("ExportPDF", {})]),
        ("powerpoint", [("SelectTextBox", {}), ("SetTextStyle", {"text_style": "Shadow"})]),
    ],
)
def test_what_the_arena_cannot_decide_is_exported_only_as_unscored(app, steps):
    tasks = one_task(app, *steps)
    with pytest.raises(TaskgenError, match="no evaluator"):
        export(tasks, "out", format="waa")
    example = example_of(tasks)
    assert example["scored"] is False
    check = example["evaluator"]
    assert check["result"]["rules"] != check["expected"]["rules"]["expected"]


def test_setup_opens_the_app_only_where_the_words_do_not_name_it():
    named = example_of(one_task("word", instruction="In Word, show me {{ filename }}."))
    assert commands(named["config"]) == []
    unnamed = example_of(one_task("word", instruction="Find a word in {{ filename }}."))
    assert commands(unnamed["config"]) == ["Start-Process 'winword'"]


def test_a_file_that_setup_opens_is_given_and_named_in_every_system_prompt():
    (unopened,) = one_task("excel", instruction="Look at this workbook.")
    assert [gap.argument for gap in unopened.unstated] == ["file_path"]
    tasks = one_task("excel", goals=["Look at this workbook."], opens="${file.file_path}")
    (task,) = tasks
    assert not task.unstated
    opening = commands(example_of(tasks)["config"])
    assert opening == [f"Start-Process 'excel' -ArgumentList '\"{BOOK}\"'"]
    assert BOOK in Environment(tasks).start(task.id).system
    for format in ("trl", "inspect"):
        export(tasks, f"{format}.jsonl", format=format)
        row = json.loads(Path(f"{format}.jsonl").read_bytes())
        assert BOOK in row.get("messages", row.get("input"))[0]["content"]


@pytest.mark.parametrize(
    ("template", "path", "said"),
    [
        (
            "spoken_path",
            "Music\\a.mp3",
            {
                f"a.mp3 in {place}"
                for place in ("Music", "my Music", "my Music folder", "the Music folder")
            },
        ),
        (
            "in_folder",
            "Music\\Old",
            {"in Music\\Old"}
            | {
                f"in {whose} Old {kind} Music"
                for whose in ("my", "the")
                for kind in ("folder in", "folder under")
            },
        ),
        ("spoken_path('deck')", "Desktop\\a b.pptx", {f'the "a b" deck {on}' for on in ON_DESKTOP}),
        ("spoken_path('workbook')", "Music\\A\\B\\a.csv", {"the workbook a.csv in Music\\A\\B"}),
        (
            "spoken_folder",
            "Desktop\\Old",
            {f"{whose} Old folder {on}" for whose in ("my", "the") for on in ON_DESKTOP},
        ),
        ("spoken_path", "AppData\\a.txt", {f"{HOME}AppData\\a.txt"}),
        ("in_folder", "Documents2", {f"in {HOME}Documents2"}),
    ],
)
def test_a_path_is_given_by_a_standard_folder_that_the_system_prompt_locates(template, path, said):
    show = operation(f"{{{{ path | {template} }}}}", arguments=[one_of("path", HOME + path)])
    app = load_app(*write_app({"Show": show}, {"only": composition("Show")}))
    stream = generate(app, count=len(said))
    assert {task.instruction for task in stream} == said
    assert not any(task.unstated for task in stream)
    assert (
        "Videos are in C:\\Users\\Docker."
        in Environment(stream).start(next(iter(stream)).id).system
    )


def test_an_app_without_the_new_keys_keeps_its_system_prompt():
    tasks = one_task("excel")
    assert "Docker" not in Environment(tasks).start(next(iter(tasks)).id).system


def test_compositions_tagged_as_not_replayable_are_left_out_with_a_count():
    look = operation("Look at {{ x }}.", "See {{ x }}.", arguments=[one_of("x", *"abcdefgh")])
    both = {"a": composition("Look"), "b": composition("Look", "Look", tags=["not-replayable"])}
    tasks = generate(load_app(*write_app({"Look": look}, both)), count=10)
    done = export(tasks, "out", format="waa", allow_unscored=True)
    tagged = sum(task.composition == "b" for task in tasks)
    assert done.left_out == {"not replayable": tagged} and 0 < tagged < 10


def needing(*needs):
    app = write_app({"Do": operation("Do it.", needs=needs)}, {"only": composition("Do")})
    return generate(load_app(*app), count=1)


def test_the_same_tasks_give_the_same_bytes(monkeypatch):
    ends = ["xlsx", "docx", "pptx", "pdf", "png", "zip", "mkv"]
    tasks = needing(*({"file": f"a.{end}"} for end in ends))
    example_of(tasks, "first")
    monkeypatch.setattr("time.time", lambda: 2e9)
    example_of(tasks, "second")
    first, second = (
        {path.name: path.read_bytes() for path in Path(out).glob("files/*/*")}
        for out in ("first", "second")
    )
    assert first == second and len(first) == len(ends)


@pytest.mark.parametrize(
    ("needs", "fault"),
    [
        ([{"absent": f"{HOME}documents"}], "won't delete"),
        ([{"absent": "C:\\Windows"}], "won't delete"),
        ([{"absent": "."}], "won't delete"),
        ([{"absent": "..\\Music"}], "not a path"),
        ([{"absent": "*.txt"}], "not a path"),
        ([{"document": "a.pptx"}, {"slide": 5000}], "from 1 to 200"),
        ([{"document": "a.xlsx"}, {"cells": "A1:Z999999"}], "over 100,000 cells"),
        ([{"document": "a.xlsx"}, {"sheet": "a/b"}], "no sheet called"),
        ([{"document": "a.mp4"}, {"time": "soon"}], "H:MM:SS"),
        ([{"document": "a.docx"}, {"text": "a\x01"}], "control character"),
    ],
)
def test_a_need_that_cannot_be_met_stops_the_export_and_names_the_task(needs, fault):
    with pytest.raises(TaskgenError, match=f"demo_only_.*{fault}"):
        example_of(needing(*needs))
    assert not Path("out").exists()


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "docx", None)
    with pytest.raises(TaskgenError, match='"desktop" extra'):
        example_of(needing({"file": "a.docx"}))


def test_allow_unscored_is_refused_for_other_formats():
    with pytest.raises(TaskgenError, match="waa"):
        export(needing(), "out.jsonl", format="jsonl", allow_unscored=True)


def test_a_mistake_in_the_desktop_keys_is_reported_with_its_place():
    do = operation("Do it.", needs=[{"sheeet": "a"}, {"file": "{{ x }}"}], edits=[{"fill": "A1"}])
    write_app({"Do": do}, {"only": composition("Do")})
    codes = {one.code for one in validate("asset") if one.line}
    assert codes == {"unknown-key", "unknown-variable", "wrong-type"}
