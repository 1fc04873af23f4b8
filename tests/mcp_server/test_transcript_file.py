import codecs
from pathlib import Path

import pytest
from support.notes import write_notes_tasks
from support.serving import transcripts

from user_task_generation import TaskgenError
from user_task_generation._datasets.dataset import Dataset
from user_task_generation._mcp.served import served_tasks

OUT = Path("transcripts.jsonl")


def server(path="tasks.jsonl", max_calls=9):
    dataset = Dataset(path)
    return served_tasks(dataset, next(dataset.cases()).id, OUT, max_calls)


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: line + line[:50],
        lambda line: line.rstrip(),
        lambda line: codecs.BOM_UTF8 + line.rstrip() + b"\r\n\r\n",
    ],
    ids=["cut off", "no line break", "saved on Windows"],
)
def test_a_damaged_ending_spoils_no_later_line(cli, damage):
    write_notes_tasks()
    assert server().start(None).end() == 0
    OUT.write_bytes(damage(OUT.read_bytes()))
    assert server().start(None).end() == 1
    assert "2 conversations" in cli("report", OUT).output


def test_servers_see_each_others_lines_and_a_file_that_was_moved_away():
    write_notes_tasks()
    one, other = server(), server()
    assert [each.start(None).end() for each in (one, other, other, one)] == [0, 1, 2, 3]
    OUT.rename("kept.jsonl")
    episode = one.start(None)
    assert (episode.end(), episode.end(), len(transcripts())) == (0, 0, 1)


def test_a_server_of_other_tasks_or_options_is_refused_at_its_start():
    write_notes_tasks()
    write_notes_tasks(5, "other.jsonl")
    server()
    with pytest.raises(TaskgenError, match="transcripts of other tasks"):
        server("other.jsonl")
    with pytest.raises(TaskgenError, match="max_calls 9, not 5"):
        server(max_calls=5)
