import subprocess
import sys

import pytest
from support.apps import argument, composition, one_of, operation, write_app

from user_task_generation import generate, load_app, read_tasks, validate


def app_saying(language, template, value, steps=1, **keys):
    say = operation(template, arguments=[one_of("x", value)], **keys)
    return write_app({"language": language, "Say": say}, {"only": composition(*["Say"] * steps)})


def said(*arguments, **keys):
    (task,) = generate(load_app(*app_saying(*arguments, **keys)), count=1)
    assert not task.unstated
    return task.instruction


@pytest.mark.parametrize(
    ("language", "filters", "value", "expected"),
    [
        ("de", "| spoken_date", "2026-03-04", "4. März"),
        ("de", "| spoken_date", "2027-03-04", "4. März 2027"),
        ("de", "| spoken_time", "12:20", "12:20"),
        ("de", "| spoken_datetime", "2026-03-04T14:20", "4. März, 14:20"),
        ("de", "| spoken_datetime", "2026-03-04T09:00|2026-03-04T10:30", "4. März, 09:00 – 10:30"),
        ("de", "", ["Klaus", "Lisette", "Uwe"], "Klaus, Lisette und Uwe"),
        ("de", "| quote", ["a", "b"], '"a" und "b"'),
        ("de", "", False, "nein"),
        ("de", "", 1234.5, "1234,5"),
        ("de", "", 2026, "2026"),
        ("de", "| decimals", 12, "12,00"),
        ("de", "| plural('Tag', 'Tage')", 1.5, "1,5 Tage"),
        ("fr", "| plural('jour', 'jours')", 0, "0 jour"),
        ("pt-BR", "| spoken_date", "2026-03-04", "4 de março"),
        ("ja", "| spoken_date", "2026-03-04", "3月4日"),
        ("zh", "", ["甲", "乙", "丙"], "甲、乙和丙"),
        ("en-GB", "| spoken_date", "2026-03-04", "4 March"),
        ("en", "| spoken_date", "2026-03-04", "March 4"),
    ],
)
def test_a_value_is_printed_in_the_apps_language(language, filters, value, expected):
    assert said(language, f"{{{{ x {filters} }}}}", value) == expected


def test_japanese_sentences_join_without_a_space():
    assert said("ja", "{{ x }}を開いて。", "地図", steps=2) == "地図を開いて。地図を開いて。"
    assert said("de", "Öffne {{ x }}.", "Karten", steps=2) == "Öffne Karten. Öffne Karten."


def test_values_and_conditions_are_not_translated():
    paths = app_saying("de", "{{ x }}", 1.5, where="x | string == '1.5'")
    (task,) = generate(load_app(*paths), count=1)
    assert (task.instruction, task.steps[0].arguments) == ("1,5", {"x": 1.5})


def test_faker_follows_the_language_unless_it_names_a_locale():
    names = [
        argument("a", "faker", provider="name"),
        argument("b", "faker", provider="name", locale="en_US"),
    ]
    primitives = {"language": "ja", "Say": operation("{{ a }} {{ b }}", arguments=names)}
    for task in generate(load_app(*write_app(primitives, {"only": composition("Say")})), count=5):
        assert [one.isascii() for one in task.steps[0].arguments.values()] == [False, True]


@pytest.mark.parametrize(
    ("language", "template", "code"),
    [
        ("de", "{{ x | ordinal }}", "english-only"),
        ("de", "{{ x | plural('Tag') }}", "english-only"),
        ("German", "{{ x }}", "unknown-language"),
        ("", "{{ x }}", "unknown-language"),
    ],
)
def test_what_would_come_out_in_english_is_refused(language, template, code):
    app_saying(language, template, 2)
    assert [(one.severity, one.code) for one in validate("asset")] == [("error", code)]


def test_the_stub_is_skipped_with_a_notice(cli):
    # English words, which the stub would otherwise reword.
    app_saying("de", "Open {{ x }}.", "it")
    flags = ["--llm-rephrase-prob-range", 1, "--rephraser", "stub", "--out", "tasks.jsonl"]
    done = cli("generate", "demo", "--num-tasks", 1, *flags)
    assert "the stub writes only English" in done.stderr

    assert [task.instruction for task in read_tasks("tasks.jsonl")] == ["Open it."]


def test_an_operation_may_still_be_called_language():
    paths = write_app({"language": operation("Switch.")}, {"only": composition("language")})
    assert load_app(*paths).operations == ("language",)


def test_an_english_app_does_not_import_babel():
    script = (
        "import sys, user_task_generation as t\n"
        "list(t.generate(t.load_app('clock'), count=5)); print('babel' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
