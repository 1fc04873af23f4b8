import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from user_task_generation import InvalidFileError
from user_task_generation._files.csv_tables import read_csv
from user_task_generation._files.json_stream import read_records
from user_task_generation.argument_value_generator import select_from_file


def read(tmp_path, text, *columns, name="t.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return read_csv(tmp_path / name, columns=columns)


def cells(table):
    return [list(row.cells) for row in table.rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("above", ["", ";\r\n", "Prices, May\r\n\r\n", "Name;\r\n", "sep=;\r\n"])
def test_excel_file_gives_its_rows_and_their_lines(tmp_path, encoding, above):
    text = above + "Name;price (EUR, net)\r\nCafé;3,50\r\n;\r\nZoë’s;4,00 €\r\n"
    table = read(tmp_path, text, "name", encoding=encoding)
    top = above.count("\n") + 1
    assert (table.header.line, table.header.cells) == (top, ("Name", "price (EUR, net)"))
    assert cells(table) == [["Café", "3,50"], ["Zoë’s", "4,00 €"]]
    assert [row.line for row in table.rows] == [top + 1, top + 3]
    assert table.delimiter == ";"


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('id\tname\n1\t"Heroes" tour\n2\t"Open\n', [["1", '"Heroes" tour'], ["2", '"Open']]),
        ('id\tname\n1\t"a\tb"\n', [["1", "a\tb"]]),
        ("name\nKim, Lee\nZoë\n", [["Kim, Lee"], ["Zoë"]]),
        ("name\na; b\nc; d\n", [["a; b"], ["c; d"]]),
        (",id,name,,\n,1,a,,\n,2\n", [["1", "a"], ["2", ""]]),
        ("id,name\n1,a\n\ufeffid,name\n2,b\n", [["1", "a"], ["2", "b"]]),
        ("name,country\nShell,UK\nTotal,France\n", [["Shell", "UK"], ["Total", "France"]]),
    ],
)
def test_cells_are_read_as_written(tmp_path, text, rows):
    assert cells(read(tmp_path, text, "name")) == rows


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("name,price\nTea,1\nJam,2\nTotal,$3.00\n", "4: Total"),
        ("name,price\nTea,1\nJam,2\nSubtotal,3\nGrand total:,3\n", "4: Subtotal"),
        ("name,price\nTea,1\nSub-total,1\nJam,2\nTOTAL (EUR),3\n", "3: Sub-total"),
        ("name,price\nTea,1\nJam,2\nTotal,3\n\nPrinted on 2 May\n", "4: Total"),
        ("name,price\nTea,1\nJam,2\n\nSource: ONS, table 4, 2024\n", "5: Source: ONS"),
        ("name;price\nTea;1.000,50 €\nJam;2,25 €\nTotal;1.002,75 €\n", "4: Total"),
        ("name,price\nTea,1.33\nJam,1.33\nTotal,2.67\n", "4: Total"),
        ("name,price\nTea,1\nJam,2\nTotal,\n", "4: Total"),
        ("name\nTea\nJam\n\nSource: the shop\n", "5: Source: the shop"),
        ("name\nTea\nJam\nTotal: 2\nSource: the shop\n", "4: Total: 2"),
    ],
)
def test_totals_and_notes_are_left_out_with_a_notice(tmp_path, caplog, text, first):
    assert [row[0] for row in cells(read(tmp_path, text, "name"))] == ["Tea", "Jam"]
    line, label = first.split(": ", 1)
    assert f't.csv:{line}: left out as a total or a note: "{label}"' in caplog.text


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("name,year\nAlien,1979\nTotal Recall,1990\n", "Total Recall"),
        ("name,price\nTea,1\nDrinks Total,1\nJam,2\n", "Drinks Total"),
        ("name,price\nTea,1\nTotal,1\nJam,2\n", "Total"),
        ("name,price\nTea,1\nTotal,1 EUR\n", "Total"),
        ("name,price\nTea,1\nPrices include VAT\n", "Prices include VAT"),
    ],
)
def test_row_that_may_be_data_is_kept_with_a_notice(tmp_path, caplog, text, label):
    assert label in [row[0] for row in cells(read(tmp_path, text, "name"))]
    assert f'read as data: "{label}"' in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "name\nAVERAGE\nCOUNT\nSUM\n",
        "name\nAVERAGE\nSUM(A1:A5)\n",
        "name\nPrice\nSubtotal\nTotal\n",
        "name\nBuy milk\nNote: call Bo\n",
        "name\n\nBuy milk\n\nBuy tea\n\nNote: call Bo\n",
        "name,founded\nShell,1907\nBP,1909\nTotal,1924\n",
        "name,arguments\nMAX,2\nSUM,2\n",
        "name,width\nPrice,10\nSubtotal,8\nTax,4\n",
        "name,who\nBuy milk,Al\nNote: call Bo,Cy\n",
        "name,who\nBuy milk,Al\nNote: call Bo,Cy\nBuy tea,\n",
    ],
)
def test_a_record_that_is_only_named_like_a_total_or_a_note_is_kept(tmp_path, text):
    assert cells(read(tmp_path, text, "name")) == [
        one.split(",") for one in text.split("\n")[1:] if one
    ]


@pytest.mark.parametrize(
    ("name", "text", "column"),
    [
        ("t.txt", "```\nOslo\n```\n", None),
        ("t.csv", "\n```csv\ncity\nOslo\n```", None),
        ("t.csv", "```csv\ncity,n\nOslo,1\n```\n\n", "city"),
    ],
)
def test_a_markdown_fence_around_a_file_is_no_value(tmp_path, name, text, column):
    (tmp_path / name).write_text(text)
    assert {select_from_file(str(tmp_path / name), column) for _ in range(30)} == {"Oslo"}


@pytest.mark.parametrize("name", ["t.txt", "t.csv"])
def test_a_markdown_fence_inside_a_file_is_named(tmp_path, caplog, name):
    (tmp_path / name).write_text("Here you go:\n```\nOslo\n```\n")
    select_from_file(str(tmp_path / name))
    assert f'{name}:2: read as data: "```"; if it is a Markdown fence' in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Zoë", "Zoe"])
def test_only_a_file_read_as_windows_1252_gets_a_notice(tmp_path, caplog, encoding, name):
    read(tmp_path, f"name,age\nAl,1\n{name},2\n", "name", encoding=encoding)
    expected = f'{tmp_path / "t.csv"}:3: read as Windows-1252; if "Zoë,2" looks wrong'
    guessed = (encoding, name) == ("cp1252", "Zoë")
    assert [one.split(", save")[0] for one in caplog.messages] == [expected] * guessed


@pytest.mark.parametrize(
    ("text", "line", "code"),
    [
        ('id,name\n1,"a\nb"\n2,"c\n3,d', 4, "invalid-csv"),
        ("id,name\n\n1,Kim, Lee", 3, "extra-cells"),
        ("\n,,\n", 1, "empty-file"),
        ("PK\3\4\0\0", 1, "bad-encoding"),
    ],
)
def test_fault_names_its_line(tmp_path, text, line, code):
    with pytest.raises(InvalidFileError) as caught:
        read(tmp_path, text, "name")
    assert [(one.line, one.code) for one in caught.value.problems] == [(line, code)]


CELLS = st.text('ab1 ,;\t"\néßÃ©€東я😀', min_size=1, max_size=8).filter(lambda s: s == s.strip())


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(CELLS, min_size=2, max_size=2), max_size=4), st.sampled_from(",;\t"))
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["id", "name"], *rows])
    assert cells(read(tmp_path_factory.getbasetemp(), text.getvalue(), "name")) == rows


def test_a_value_equal_to_its_columns_name_is_not_taken_for_the_header(tmp_path):
    table = read(tmp_path, "name,\nAl,x\nname,y\nBo,z\n", "name")
    assert cells(table) == [["Al", "x"], ["name", "y"], ["Bo", "z"]]


def test_first_value_taken_for_a_header_is_named(tmp_path, caplog):
    (tmp_path / "t.csv").write_text("Oslo\nLima\n")
    assert select_from_file(str(tmp_path / "t.csv"), "Oslo") == "Lima"
    assert not caplog.text
    assert select_from_file(str(tmp_path / "t.csv")) == "Lima"
    assert 't.csv:1: "Oslo" was taken for the header' in caplog.text


@pytest.mark.parametrize("record", ['{"a": 1}\n', '{\n"a": 1\n}\n'])
def test_json_records_joined_with_their_byte_order_marks_open(tmp_path, record):
    (tmp_path / "t.json").write_bytes(record.encode("utf-8-sig") * 2 + b"\xef\xbb\xbf")
    assert [value for _, value in read_records(tmp_path / "t.json")] == [{"a": 1}] * 2
