import pytest
from support.rephrasing import Scripted, task

from user_task_generation import ChatReply, Unstated, rephrase
from user_task_generation._files.task_file import manifest_of

PATH = r"D:\Shared\rota.xlsx"
CELL = task((f"Open {PATH}.", {"path": PATH}), ("Set B5 to 10.", {"cell": "B5", "value": 10}))
COPY = task(("Copy A1 to C3.", {"source": "A1", "target": "C3"}))
SQUARE = task(("Add 5 rows and 5 columns.", {"rows": 5, "columns": 5}))
SHEET = task(("Add a sheet Notes.", {"name": "Notes"}), ("Go to Notes.", {"name": "Notes"}))
HIT = task(('Look up "tide tables".', {"q": "tide tables"}), ("Open the first hit.", {"n": 1}))
FLAG = task(("Turn on captions.", {"on": True}), ("Turn off sound.", {"on": False}))
DAY = task(("Book March 2, 2027 at 9 AM.", {"when": "2027-03-02T09:00"}))
GAP = task("Save it.", ("Zoom to 80%.", {"n": 80}), dropped=(1,), unstated=(Unstated(1, "n"),))
ZOOM = task(("Zoom to 80%.", {"n": 80}))
BARE = task("Open Paint.", ("Zoom to 80%.", {"n": 80}), "Close the window.", "Save it.")
NAP = task(("Snooze it for 5 minutes.", {"n": 5}))
TIMER = task(("Set a timer for 2 hours and 5 minutes.", {"h": 2, "m": 5}))
LOAN = task("Book a two-week loan.")
TOKYO = task(("東京で3番目の結果を開いて。", {"city": "東京", "n": 3}))


@pytest.mark.parametrize(
    ("one", "reply"),
    [
        (CELL, f"Load {PATH}, then put 10 into cell B5."),
        (CELL, f"Put 10 in B5 after opening {PATH}."),
        (COPY, "Please paste A1 into C3."),
        (SHEET, "Add a sheet named Notes and switch to it."),
        (HIT, "Search for tide tables and open result 1."),
        (FLAG, "Please enable captions and disable the sound."),
        (DAY, "Please book 2027-03-02T09:00."),
        (GAP, "Please save it."),
        (GAP, "I need your help to save it."),
        (ZOOM, "Set the zoom to 80 percent."),
        (BARE, "In Paint, zoom to 80%, shut the window and keep it."),
        (NAP, "When you have a moment, give it a 5-minute snooze."),
        (NAP, "Snooze it for 5 mins, please."),
        (NAP, "Set its snooze minutes to 5."),
        (task(("Wake me at 7 AM.", {"n": 7})), "Set an alarm for 7 a.m., please."),
        (task(("Work out 5 times 3.", {"a": 5, "b": 3})), "Please multiply 5 by 3."),
        (LOAN, "I need a loan for two weeks."),
        (task("Renew it for one week."), "Renew this one for a week."),
        (task("Repeat it every day."), "Repeat it daily."),
        (SQUARE, "Add 5 new rows and 5 new columns."),
        (TOKYO, "東京で3番目の結果を表示してください。"),
    ],
)
def test_a_faithful_reply_is_accepted(one, reply):
    (written,) = rephrase([one], model=Scripted(lambda *_: reply))
    assert (written.instruction, written.rephrased_by) == (reply, "scripted")


@pytest.mark.parametrize(
    ("one", "reply", "reason"),
    [
        (CELL, f"Load {PATH} and put 100 in B5.", "lost_value"),
        (CELL, f"Load {PATH} and put 10 in B50.", "lost_value"),
        (CELL, f"Load {PATH} and put -10 in B5.", "lost_value"),
        (CELL, f"Load {PATH.lower()} and put 10 in B5.", "lost_value"),
        (SQUARE, "Add 5 rows and some columns to it.", "lost_value"),
        (HIT, 'First, search for "tide tables" and open a hit.', "lost_value"),
        (FLAG, "Turn off captions and turn on sound.", "lost_value"),
        (DAY, "Please book March 2 at 9 AM.", "lost_value"),
        (ZOOM, "Set the zoom to 80.", "lost_value"),
        (NAP, "Please snooze it for 5 hours.", "lost_value"),
        (NAP, "Please snooze it for 5.", "lost_value"),
        (TIMER, "Please set a timer for 2 minutes and 5 hours.", "lost_value"),
        (task(("Wake me at 7 a.m. daily.", {"n": 7})), "Ring daily at 7 p.m.", "lost_value"),
        (task("Wake me at 7:30 AM."), "Please ring at 7:30 pm.", "lost_value"),
        (task(("Wake me at 7:30 am.", {"at": "7:30"})), "Please ring at 7:30 pm.", "lost_value"),
        (LOAN, "Please book a three-week loan.", "lost_value"),
        (LOAN, "Please book a two-month loan.", "lost_value"),
        (task("Wait thirty days."), "Please wait forty days.", "lost_value"),
        (task("Wait twenty days."), "Please wait twenty-one days.", "lost_value"),
        (task("Renew it for a week."), "Please renew it for a month.", "lost_value"),
        (task(("Indent by 2 cm.", {"n": 2})), "Please indent by 2 inches.", "lost_value"),
        (task(("Add 3 rows.", {"n": 3})), "Please add 3 columns.", "lost_value"),
        (task("Wait an hour."), "Please wait half an hour.", "added_value"),
        (task(("Indent by 2.", {"n": 2})), "Please indent by 2 inches.", "added_value"),
        (BARE, "Open Paint, zoom to 80% and save it.", "lost_step"),
        (COPY, "Copy A1 to C3 and C4.", "added_value"),
        (COPY, "Copy A1 to C3 and tell bo@example.com.", "added_value"),
        (COPY, "Please copy A1 to C3 in Excel.", "added_value"),
        (HIT, 'Find "tide tables today" and open the first hit.', "added_value"),
        (GAP, "Save it at 80%.", "added_value"),
        (COPY, "Copy A1 to C3, and then copy the formula to C3.", "added_value"),
        (task("Open my saved items."), "Could you open your saved items?", "pronoun"),
        (COPY, "Could you paste A1 into C3, and then?", "cut_off"),
        (COPY, "Please paste C3 into A1.", "swapped_values"),
        (CELL, f"Load {PATH} and set 10 to B5.", "swapped_values"),
        (CELL, f"Set B5 to 10 and after that open {PATH}.", "reordered"),
        (COPY, "Please don't copy A1 to C3.", "negation"),
        (COPY, "Copy A1 to C3 and look for viking shipbuilding.", "leaked_example"),
        (COPY, "copy A1 to C3", "unchanged"),
        (COPY, " ", "empty"),
        (COPY, "Paste A1 into C3 and", "cut_off"),
        (COPY, ChatReply(text="Paste A1 into C3", finish_reason="length"), "cut_off"),
        (COPY, ChatReply(text="Paste A1 into C3.", finish_reason="sensitive"), "cut_off"),
        (COPY, "Sure! Paste A1 into C3.", "commentary"),
        (COPY, "Paste A1 into C3.\n\nThis is shorter.", "commentary"),
        (COPY, "I've copied A1 to C3.", "commentary"),
        (COPY, "The user wants A1 copied to C3.", "reasoning"),
    ],
)
def test_a_faulty_reply_is_asked_again_and_then_left_to_the_stub(one, reply, reason):
    tasks = rephrase([one], model=Scripted(lambda *_: reply))
    assert list(tasks) == list(rephrase([one]))
    facts = manifest_of(tasks).rephrasing
    assert (facts["fallbacks"], facts["refusals"]) == ({reason: 1}, {reason: 2})


def test_the_retry_names_the_lost_value():
    model = Scripted(lambda _, again: "Paste A1 into C3." if again else "Copy A1.")
    assert [one.instruction for one in rephrase([COPY], model=model)] == ["Paste A1 into C3."]
    assert "must include C3" in model.requests[1].messages[-1]["content"]


def test_quotation_marks_and_a_thinking_block_are_not_written():
    model = Scripted(lambda *_: '<think>Easy.</think>\n"Paste A1 into C3."')
    assert [one.instruction for one in rephrase([COPY], model=model)] == ["Paste A1 into C3."]


def test_two_tasks_never_get_the_same_reply():
    tasks = rephrase([task("Save it."), task("Store it.")], model=Scripted(lambda *_: "Keep it."))
    assert [one.rephrased_by for one in tasks] == ["scripted", "stub"]
    assert manifest_of(tasks).rephrasing["fallbacks"] == {"duplicate": 1}
