import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.rephrasing import task

from user_task_generation import generate, load_app, read_tasks, rephrase


def wordings(one, count=200):
    return {each.instruction for each in rephrase([one] * count)}


def test_sentences_are_joined_in_varied_ways():
    found = wordings(
        task(("Search for tide tables.", {"q": "tide tables"}), "Open the first result.")
    )
    assert "Search for tide tables and open the first result." in found
    assert "Could you search for tide tables and open the first result?" in found
    assert "Search for tide tables. Open the first result." not in found


@pytest.mark.parametrize("explicit", [False, True])
@pytest.mark.parametrize(
    ("sentence", "value"),
    [
        ("Open Source is the folder to use.", "Open Source"),
        ("Print Shop, find it.", "Print Shop"),
        ("Search for Acme Inc.", "Acme Inc."),
        ("Type Go home. Open the door. in the box.", "Go home. Open the door."),
        ("Type one\nSave two.", "one\nSave two"),
        ("Add Stop. Go. and Wait. to the list.", ["Stop. Go.", "Wait."]),
    ],
)
def test_awkward_values_are_untouched(sentence, value, explicit):
    steps = ["Open Bing.", (sentence, {"text": value}), "Save it."]
    one = task(*steps, instruction=f"Start Bing. {sentence} Save it." if explicit else None)
    for text in wordings(one):
        assert "Bing" in text
        assert all(part in text for part in ([value] if isinstance(value, str) else value))


@given(
    st.text('Open Save.?!\n"aI,é', min_size=1, max_size=14).map(str.strip).filter(bool),
    st.integers(0, 2),
)
def test_any_value_survives_wherever_it_stands(value, place):
    sentence = [f"{value} goes in the box.", f"Type {value}.", f"Type {value}"][place]
    for text in wordings(task("Open Bing.", (sentence, {"text": value}), "Save it."), 20):
        assert value in text


@pytest.mark.parametrize(
    "sentence", ["What's the weather in Lyon?", "I need a map.", "Search results are too long."]
)
def test_only_an_imperative_follows_could_you(sentence):
    for text in wordings(task(sentence)):
        assert sentence in text
        assert not re.search("(?i)(could|can|would) you|you to|please", text)


@pytest.mark.parametrize("first", ["What comes up first?", "I need the total."])
def test_nothing_is_called_done_after_a_question_or_a_remark(first):
    for text in wordings(task(first, "Open it.")):
        assert f"{first} Open it." in text


def test_sequencing_words_are_as_rare_as_in_peoples_requests():
    steps = ["Open Bing.", "Search for maps.", "Open the first result.", "Save it.", "Close it."]
    texts = [each.instruction for each in rephrase([task(*steps)] * 1000)]
    sequencing = re.compile(r"(?i)\b(then|after that|next|finally|afterwards|done)\b")
    assert 20 < sum(bool(sequencing.search(text)) for text in texts) < 80


def test_a_greeting_is_not_doubled():
    assert {text[:6] for text in wordings(task("Hi, I need the total."))} == {"Hi, I "}
    assert {text[:5] for text in wordings(task("Good morning. I need the total."))} == {"Good "}


def test_please_and_then_are_not_doubled():
    for text in wordings(task("Open Bing.", "Then close the tab.", "Please save it.")):
        assert text.lower().count("please") == 1
        assert not re.search(r"(?i)(then|that|next|done|finally),? then", text)


@pytest.mark.parametrize(
    "text", ["東京の天気を調べて。", "Open de map. Zoek het bestand.", "Öffne Bing."]
)
def test_other_languages_are_left_alone(text):
    assert list(rephrase([task(text)])) == [task(text)]


def test_a_rephrased_task_keeps_its_true_original():
    (twice,) = rephrase(rephrase([task("Open Bing.", "Save it.")]), seed=1)
    assert (twice.original_instruction, twice.rephrased_by) == ("Open Bing. Save it.", "stub")


def test_a_later_task_does_not_repeat_an_earlier_paraphrase():
    first = task("Open Bing.", "Save it.")
    for seed in range(20):
        (alone,) = rephrase([first], probability=0.5, seed=seed)
        if alone.rephrased_by:
            one, other = rephrase([first, task(alone.instruction)], probability=0.5, seed=seed)
            assert one == alone
            assert other.instruction != one.instruction


def test_generate_equals_generate_then_rephrase(cli):
    common = ["--out-dir", ".", "--seed", 3, "--instruction-dropoff-prob-range", "0.1,0.2"]
    chance = ["--llm-rephrase-prob-range", "[0.9]"]
    both = cli("generate", *common, "--num-tasks", 1000, "--out-file", "both.json", *chance)
    plain = cli("generate", *common, "--num-tasks", 400, "--out-file", "plain.json")
    cli("rephrase", "plain.json", "--seed", 3, *chance)
    tasks = list(read_tasks("both.json"))
    assert list(read_tasks("plain_rephrased.json")) == tasks[:400]
    assert [one.id for one in read_tasks("plain.json")] == [one.id for one in tasks[:400]]
    assert len({one.instruction for one in tasks}) == 1000
    assert 860 < sum(one.rephrased_by == "stub" for one in tasks) < 940
    assert "by the stub" in both.stderr
    assert "stub" not in plain.stderr


def test_nearly_every_bundled_task_can_be_reworded():
    tasks = list(rephrase(generate(load_app("bingsearch"), count=1000)))
    assert sum(one.rephrased_by is None for one in tasks) < 20


def test_the_stub_imports_no_model_code():
    script = (
        "import sys\nfrom user_task_generation._cli.main import taskgen\n"
        "taskgen.main('generate --num-tasks 5 --llm-rephrase-prob-range 1 --rephraser stub'"
        ".split(), standalone_mode=False)\n"
        "print([m for m in sys.modules if '._models' in m or m in ('sqlite3', 'torch')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
