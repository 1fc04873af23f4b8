"""The bundled desktop apps' exports, with each file opened by its own library."""

import json
import re
import zipfile
from pathlib import Path, PureWindowsPath

import av
import docx
import openpyxl
import pptx
import pytest
from PIL import Image
from support.apps import REPO

from user_task_generation import export, generate, load_app

DO_NOTHING = set(
    "BingSaveResult BingChangeSetting BingCheckWeather BingCheckStock BingSearchDefinition "
    "BingSearchNearby CalculatorSetFromUnit ConverterSetToUnit CalculatorModulo CalculatorLn "
    "CalculatorAbs CalculatorLog10 CalculatorComputeDateDifference".split()
)


def exported(name, each=1):
    """The examples of a few tasks of every composition."""
    seen = []

    def is_wanted(task):
        seen.append(task.composition)
        return seen.count(task.composition) <= each

    tasks = generate(load_app(name), count=300)
    wanted = {task.id for task in tasks if is_wanted(task)}
    tasks = tasks.filter(lambda task: task.id in wanted)
    export(tasks, "out", format="waa", allow_unscored=True)
    return [json.loads(path.read_bytes()) for path in sorted(Path("out/examples").rglob("*.json"))]


def parameters(entries, kind):
    return [entry["parameters"] for entry in entries if entry["type"] == kind]


def uploads(example):
    folders = {one["path"] for one in parameters(example["config"], "create_folder")}
    found = {}
    for file in (f for one in parameters(example["config"], "upload_file") for f in one["files"]):
        assert file["path"].startswith("C:\\Users\\Docker\\")
        assert str(PureWindowsPath(file["path"]).parent) in folders
        found[file["path"]] = file["local_path"].replace("evaluation_examples_windows", "out")
    return found


def steps(example, prefix):
    return [
        (step["primitive_operation"].removeprefix(prefix), step["arguments"])
        for step in example["steps"]
    ]


def test_a_workbook_has_the_sheets_and_the_numbers_that_the_steps_refer_to():
    opened = 0
    for example in exported("excel"):
        book, made = None, set()
        for name, given in steps(example, "Excel"):
            if name == "OpenFile":
                book = openpyxl.load_workbook(uploads(example)[given["file_path"]])
                sheet, opened = book.active, opened + 1
            elif book is None:
                continue
            if (target := given.get("target_sheet_name")) and target not in made:
                sheet = book[target]
            if new := given.get("sheet_name", given.get("new_sheet_name")):
                assert new not in book.sheetnames
                made.add(new)
            if name in ("AutoSum", "DrawChartOverData"):
                cells = [cell for row in sheet[given["target_cells"]] for cell in row]
                assert all(cell.value for cell in cells)
                assert all(cell.data_type == "n" for cell in cells if cell.row > 1 < cell.column)
            if name == "AutoSum":
                assert sheet[given["result_cell"]].value is None
            if name == "AutoFillDown":
                assert sheet[f"C{given['end_cell'][1:]}"].value > 0
    assert opened > 12


def test_a_document_has_the_words_the_table_and_the_pictures_that_the_steps_refer_to():
    opened = 0
    for example in exported("word"):
        document = None
        for name, given in steps(example, "Word"):
            if name == "InsertImage":
                Image.open(uploads(example)[given["image_path"]]).load()
            if name == "OpenFile":
                document, opened = docx.Document(uploads(example)[given["filename"]]), opened + 1
                text = " ".join(one.text for one in document.paragraphs).lower()
            elif document:
                for key in filter(re.compile("text_.*to_(select|locate)").fullmatch, given):
                    assert text.count(given[key].lower()) == 1
                if name == "FindReplace":
                    assert text.count(given["find_text"].lower()) == 2
                if "Table" in name and name != "InsertTable":
                    (table,) = document.tables
                    assert len(table.rows) >= given.get("row_index", 1)
                    assert len(table.columns) >= given.get("column_index", 1)
    assert opened > 12


def test_a_presentation_has_the_slides_texts_and_tables_that_the_steps_refer_to():
    opened = 0
    for example in exported("powerpoint"):
        slides, shapes, typed = None, None, set()
        for name, given in steps(example, "PowerPoint"):
            if name == "InsertImage":
                Image.open(uploads(example)[given["image_path"]]).load()
            if name == "OpenFile":
                slides = pptx.Presentation(uploads(example)[given["filename"]]).slides
                shapes, opened = slides[0].shapes, opened + 1
            elif slides and "slide_index" in given:
                shapes = slides[given["slide_index"] - 1].shapes
            elif name in ("AddSlide", "InsertTable"):
                shapes = None
            elif name == "InsertText":
                typed.add(given["text"])
            elif shapes and name in ("SelectTextBox", "ReplaceTextBox"):
                texts = {one.text for one in shapes if one.has_text_frame}
                assert given.get("text", given.get("old_text")) in texts | typed
            elif shapes and "Table" in name:
                (table,) = (one.table for one in shapes if one.has_table)
                assert len(table.rows) >= given.get("row_index", 1)
                assert len(table.columns) >= given.get("column_index", 1)
    assert opened > 12


def test_a_recording_is_long_enough_and_has_its_tracks_and_subtitles():
    played = 0
    for example in exported("vlc"):
        for name, given in steps(example, "VLC"):
            if "file_path" in given:
                path = "\\".join(filter(None, [given["file_path"], given.get("file_name")]))
                with av.open(uploads(example)[path]) as file:
                    assert next(file.demux()).size
                    if name == "OpenMediaFile":
                        seconds, played = file.duration / av.time_base, played + 1
                        tracks, has_picture = len(file.streams.audio), bool(file.streams.video)
                    assert bool(file.streams.subtitles) == (name == "OpenSubtitleFile")
            elif name == "SeekToTime":
                hours, minutes, more = map(int, given["time"].split(":"))
                assert seconds > hours * 3600 + minutes * 60 + more + 60
            elif name == "CycleAudioTrack":
                assert tracks == 2 and has_picture
    assert played > 15


def test_file_explorers_files_are_of_their_kind_and_an_earlier_result_is_deleted_first():
    openers = {
        ".docx": docx.Document,
        ".jpg": Image.open,
        ".pptx": pptx.Presentation,
        ".xlsx": openpyxl.load_workbook,
        ".zip": zipfile.ZipFile,
    }
    looked_for = 0
    for example in exported("file_explorer"):
        files, first = uploads(example), example["config"][0]["parameters"].get("command", [""])[-1]
        for local in files.values():
            assert openers.get(Path(local).suffix, lambda one: Path(one).read_bytes())(local)
        deleted = re.findall("'([^']+)'", first) if first.startswith("Remove-Item") else []
        getters = example["evaluator"]["result"]
        for getter in getters if isinstance(getters, list) else [getters]:
            paths = re.findall(r"'(C:[^']+)'", getter.get("command", [""])[-1])
            if "folder_name" in getter:
                paths = [f"{getter['folder_name']}\\{getter['file_name']}"]
            for path in set(paths) - files.keys():
                looked_for += 1
                assert any(PureWindowsPath(path).is_relative_to(one) for one in deleted)
    assert looked_for > 10


@pytest.mark.parametrize("name", ["bingsearch", "calculator"])
def test_exactly_the_compositions_that_the_executor_cannot_replay_are_tagged(name):
    (path,) = REPO.glob(f"asset/primitive_operation_composition/{name}_*")
    for key, body in json.loads(path.read_bytes()).items():
        if not key.startswith("$"):
            used = set(re.findall(r'"primitive_operation": "(\w+)"', json.dumps(body)))
            assert ("not-replayable" in body.get("tags", [])) == bool(used & DO_NOTHING), key
