import pytest

from user_task_generation._templates.context import RenderContext
from user_task_generation._templates.limits import TemplateError
from user_task_generation._templates.template import Template

SPAN = "{{ s | spoken_datetime }} until {{ e | spoken_time }}"
VALUES = {"s": "2026-03-04T09:00", "e": "2026-03-04T10:30", "late": "2026-03-05T01:00", "n": 120}


@pytest.mark.parametrize(
    ("source", "given"),
    [
        (SPAN, "e s"),
        ("{{ s | spoken_date }}, {{ s | spoken_time }} to {{ e | spoken_time }}", "e s"),
        ("{{ s | spoken_datetime }} until {{ late | spoken_time }}", "s"),
        ("{{ s | spoken_time }} until {{ e | spoken_time }}", ""),
        ("{{ s | spoken_date }}, {{ late | spoken_datetime }} or {{ e | spoken_time }}", "late"),
        ("{{ 'the usual time' | gives(s, e) }}", "e s"),
        ("{{ s | spoken_datetime | gives(e) | lower }}", "e s"),
        ("{% if n is odd %}{{ 'now' | gives(s) }}{% endif %}", ""),
    ],
)
def test_which_values_a_sentence_gives(source, given):
    assert sorted(Template(source).say(VALUES, RenderContext())[1]) == given.split()


def test_declared_wording_is_printed_as_it_is():
    template = Template("for {{ (n // 60) | plural('hour') | gives(n) }}")
    assert template.say(VALUES, RenderContext()) == ("for 2 hours", {"n"})


@pytest.mark.parametrize("source", ["{{ 'noon' | gives('s') }}", "{{ 'noon' | gives }}"])
def test_gives_needs_names(source):
    with pytest.raises(TemplateError, match="without quotes"):
        Template(source)
