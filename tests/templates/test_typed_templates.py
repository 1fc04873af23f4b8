import pytest

from user_task_generation._templates.context import RenderContext
from user_task_generation._templates.limits import TemplateError
from user_task_generation._templates.typed_template import TypedTemplate

NAMES = {
    "weeks": 2,
    "home": {"street": "1 Elm Row", "city": "Leeds", "flat": None},
    "order": {"items": [{"name": "kettle"}, {"name": "lamp"}]},
}


@pytest.mark.parametrize(
    ("source", "text", "printed"),
    [
        ("Add {{ weeks | plural('week') }}, ${{ weeks }}.", "Add 2 weeks, $2.", ["2 weeks", "2"]),
        ("{{ home.city if note is not defined else note }}", "Leeds", ["Leeds"]),
        ("{% if weeks > 2 %}a{% elif weeks > 1 %}b{% else %}c{% endif %}", "b", ["b"]),
        (
            "{% for one in order.items %}{{ one.name }}{{ ' or ' if not loop.last }}{% endfor %}",
            "kettle or lamp",
            ["kettle", "lamp"],
        ),
        ("{% set days = weeks * 7 %}{{ days }} days", "14 days", ["14"]),
    ],
)
def test_it_tells_what_it_printed(source, text, printed):
    said, values = TypedTemplate(source).say(NAMES, RenderContext())
    assert (said, [one.text for one in values]) == (text, printed)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{% if home.cty %}x{% endif %}", 'did you mean "city"'),
        ("{{ home.flat }}", "is null"),
        ("{% include 'x' %}", "the only tags"),
        ("{{ weeks", "syntax error"),
        ("{% for n in range(9999) %}{{ home.city }}{% endfor %}", "over 20,000 characters"),
    ],
)
def test_it_fails_closed(source, message):
    with pytest.raises(TemplateError, match=message):
        TypedTemplate(source).render(NAMES, RenderContext())


def test_a_seed_repeats_its_choices():
    template = TypedTemplate("{{ ['a', 'b'] | choose }}{{ ['a', 'b'] | choose }}")
    texts = [template.render({}, RenderContext(), seed) for seed in [*range(0, 4000, 100)] * 2]
    assert (texts[:40], set(texts)) == (texts[40:], {"aa", "ab", "ba", "bb"})


@pytest.mark.parametrize(
    ("name", "expected"), [("home", ["1 Elm Row in Leeds"]), ("weeks", ["2 weeks"]), ("x", [])]
)
def test_the_parts_about_a_name_leave_out_the_words_around_it(name, expected):
    template = TypedTemplate(
        "Send it{% if home is defined %} to {{ home.street }} in {{ home.city }}{% endif %}"
        " after {{ weeks | plural('week') }}."
    )
    assert (template.variables, template.required) == ({"home", "weeks"}, {"weeks"})
    assert [one.render(NAMES, RenderContext()) for one in template.parts_about(name)] == expected
