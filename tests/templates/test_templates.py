from contextlib import suppress
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jinja2 import StrictUndefined, TemplateSyntaxError
from jinja2.sandbox import SandboxedEnvironment

from user_task_generation._templates.context import RenderContext
from user_task_generation._templates.limits import TemplateError
from user_task_generation._templates.parsing import parse_sentence
from user_task_generation._templates.sandbox import environment
from user_task_generation._templates.template import Condition, Template

AT = "2026-03-04T09:30+00:00"


@pytest.mark.parametrize(
    ("source", "value", "text"),
    [
        ("{{ x }} ${{x}} ${x} {x} {{x}}", "a", "a a a a a"),
        ("${{ x }} is 100%", 5, "$5 is 100%"),
        ("${{x|quote}}", "a", '"a"'),
        ("{% raw %}{x}{% endraw %} {{ '{x}' }} { x } {3}", "a", "{x} {x} { x } {3}"),
        ("{{ x }}", "{{ 7 * 7 }} ${x} %s", "{{ 7 * 7 }} ${x} %s"),
        ("{{ x }}", True, "yes"),
        ("{{ x }}", 1e-7, "0.0000001"),
        ("{{ x }}", ["a", "b", False], "a, b and no"),
        ("{{ 'of ' ~ x }} {{ x | upper }}", ["a", "b"], "of a and b A AND B"),
        ("{{ x }}", {"zip_code": 1, "tags": ["a", "b"]}, "zip code: 1, tags: (a and b)"),
        ("{{ x.items }}", {"items": 3}, "3"),
        ("{{ x | ordinal }}", 2, "second"),
        ("{{ x | map('ordinal') | join(' ') }}", [13, 21, 112, "3"], "13th 21st 112th third"),
        ("{{ x | map('article') | join(', ') }}", ["area", "pie", "hour", "user", "XY", "8 mm", "USB", "umbrella"], "an area, a pie, an hour, a user, an XY, an 8 mm, a USB, an umbrella"),
        ("{{ x | plural('day') }}", 1, "1 day"),
        ("{{ x | plural('copy') }}, {{ x | plural('ox', 'oxen') }}", "2", "2 copies, 2 oxen"),
        ("{{ x | decimals }}", 12.5, "12.50"),
        ("{{ x | quote }}", 'a "b"', '“a "b"”'),
        ("{{ x | ps_quote }}", "it's $x’", "'it''s $x’’'"),
        ("{{ x | basename }} in {{ x | dirname }}", "C:\\a.txt", "a.txt in C:\\"),
        ("{{ x | basename }} in {{ x | dirname }}", "/srv/b/", "b in /srv"),
        ("{{ x | spoken_datetime }}", AT, "March 4 at 9:30 AM"),
        ("{{ x | spoken_datetime }}", "2027-01-01T00:00+02:00", "January 1, 2027 at 12 AM UTC+02:00"),
        ("{{ x | spoken_datetime }}", f"{AT}|2026-03-04T12:00Z", "March 4 from 9:30 AM to 12 PM"),
        ("{{ x | spoken_time }}", "18:05", "6:05 PM"),
    ],
)  # fmt: skip
def test_wording(source, value, text):
    assert Template(source).render({"x": value}) == text


def test_argument_of_any_spelling_can_be_printed():
    values = {"api-key": 1, "from": 2, "self": 3, "range": 4, "a b": 5}
    assert (
        Template('{api-key} {{ from }} {self} {{ range }} {{ self["a b"] }}').render(values)
        == "1 2 3 4 5"
    )


@pytest.mark.parametrize(
    ("source", "value", "gives"),
    [
        ("{{ x | quote }}", "a", True),
        ("{% if x %}on{% else %}off{% endif %}", False, True),
        ("{{ 'up' if x == 'u' else 'down' }}", "d", True),
        ("{{ {'a': 'A to Z'}[x] }}", "a", True),
        ("{% if x %}something{% endif %}", "text", False),
        ("{% if x is defined %}something{% endif %}", "text", False),
        ("{% if false %}{{ x }}{% endif %}", "a", False),
        ("{{ x | length }}", "abc", False),
        ("{{ x | round }}", 1.5, False),
        ("{{ x | decimals(1) }}", 1.25, False),
        ("{{ x | decimals(2) }}", 1.25, True),
        ("{{ x | basename | quote }}", "C:\\a.txt", False),
        ("{{ x | basename }}", "a.txt", True),
        ("{{ x | basename }} {{ x | dirname }}", "C:\\a.txt", True),
        ("{{ x | spoken_date }}", AT, False),
        ("{{ x | spoken_time }}", AT, False),
        ("{{ x | spoken_date }} {{ x | spoken_time }}", AT, True),
        ("{{ x | spoken_date }}", "2026-03-04", True),
        ("{{ x.a }}", {"a": 1, "b": 2}, False),
        ("{{ x.a }} {{ x['b'] }}", {"a": 1, "b": 2}, True),
        ("{% for item in x %}{{ item }}{% endfor %}", [1, 2], True),
        ("{% for item in x %}*{% endfor %}", [1, 2], False),
        ("{% for item in x %}{% if loop.first %}{{ item }}{% endif %}{% endfor %}", [1, 2], False),
        ("{% set y = x %}{{ y }}", 1, True),
    ],
)
def test_value_is_given_only_if_the_text_shows_all_of_it(source, value, gives):
    assert Template(source).say({"x": value}, RenderContext())[1] == ({"x"} if gives else set())


def test_choice_is_seeded_and_gives_only_what_it_chose():
    template = Template("{{ ['plain', 'with ' ~ x] | choose }}")
    said = [template.say({"x": 1}, RenderContext(random=Random(seed))) for seed in [*range(20)] * 2]
    assert said[:20] == said[20:]
    assert set(said) == {("plain", frozenset()), ("with 1", frozenset("x"))}


@pytest.mark.parametrize(
    "source",
    [
        "{{ 'a' * 10**9 }}",
        "{{ 9**99**99 }}",
        "{{ (9**99)**99 }}",
        "{{ '%999999999d' % 1 }}",
        "{{ 'a'.ljust(999999999) }}",
        "{{ 5 | round(-999999999) }}",
        "{{ ('a' * 19000) | replace('a', 'b' * 19000) }}",
        "{{ range(19000) | join('b' * 19000) }}",
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{% for a in range(9999) %}long enough{% endfor %}",
        "{% set a = 'aa' %}" + "{% set a = a ~ a %}" * 60,
        "{% set a = [1] %}" + "{% set a = [a, a] %}" * 60 + "{{ a }}",
        "{{ " + "(" * 3000 + "1" + ")" * 3000 + " }}",
        "{{ 1" + " | abs" * 1000 + " }}",
        "{{ x.__class__ }}",
        "{{ x.upper }}",
        "{{ lipsum() }}",
        "{% include 'a' %}",
        "{% macro a() %}{{ a() }}{% endmacro %}",
        "a" * 10_001,
    ],
    ids=lambda source: source[:40],
)
def test_template_past_a_limit_or_outside_the_sandbox_is_refused(source):
    with pytest.raises(TemplateError):
        Template(source).render({"x": "a"})


def test_condition_holds_when_an_optional_value_is_absent():
    condition = Condition("old != ${2.new}")
    cases = [{"old": 1, "2.new": 1}, {"old": 1, "2.new": 2}, {"old": 1}]
    assert [condition.holds(values, RenderContext()) for values in cases] == [False, True, True]


TEXT = st.text(st.sampled_from("ab %s()\\\n\r\t.é'\"}$"), max_size=6).map(lambda t: f"{t}.")
SLOTS = ["{{ a }}", "{{b}}", "{{- a -}}", "{# note #}", "{% raw %}{a}%{% endraw %}"]
SCALARS = st.text() | st.integers()
VALUES = st.recursive(SCALARS | st.booleans() | st.floats(-1e9, 1e9), st.lists, max_leaves=4)


@given(st.lists(TEXT | st.sampled_from(SLOTS)), SCALARS, SCALARS)
def test_plain_pattern_gives_exactly_what_jinja_would(pieces, a, b):
    source, values = "".join(pieces), {"a": a, "b": b}
    expected = (
        SandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)
        .from_string(source)
        .render(values)
    )
    template = Template(source)
    assert template.quick(values) == template.render(values) == expected


FILTERED = [
    "{{ a | quote }}",
    "{{ b | spaced | upper }}",
    "{{ a | basename }}",
    "{{ ['x', 'y'] | choose }}",
]


@given(st.lists(TEXT | st.sampled_from([*SLOTS[:2], *FILTERED])), VALUES, VALUES)
def test_shortcut_with_filters_says_what_the_sandbox_says(pieces, a, b):
    source, values = "".join(pieces), {"a": a, "b": b}
    through_jinja = Template(f"{{% if true %}}{source}{{% endif %}}")
    assert Template(source).say(values, RenderContext()) == through_jinja.say(
        values, RenderContext()
    )


@given(
    st.lists(TEXT | st.sampled_from([*SLOTS[:2], "{{ a | quote }}", "{{ b | article }}"])),
    SCALARS,
    SCALARS,
)
def test_quick_function_with_filters_says_what_the_sandbox_says(pieces, a, b):
    source, values = "".join(pieces), {"a": a, "b": b}
    assert Template(source).quick(values) == Template(
        f"{{% if true %}}{source}{{% endif %}}"
    ).render(values)


SYNTAX = ["{{", "}}", "{%", "%}", "${", "}", "{", "x", " ", "|", "if", "for", "in", "endif", "'", ".", "(", ")", "1", "quote", "self", "["]  # fmt: skip


TAGS = ["{{ a }}", "{{ a | quote }}", "{{ '}}' }}", "{{ {'a': {'b': 1}} }}", "{{- a -}}", "{# c #}", "\r\n"]  # fmt: skip


STATEMENTS = ["a", "{{ a }}", "{", "{% if a %}", "{% elif b %}", "{% else %}", "{% endif %}", "{% set a = 1 %}", "{% if '%}' %}"]  # fmt: skip
IN_AN_IF = st.lists(st.sampled_from(STATEMENTS), max_size=5).map(
    lambda pieces: "{% if c %}" + "".join(pieces) + "{% endif %}"
)


@settings(max_examples=800)
@given(
    IN_AN_IF
    | st.lists(st.sampled_from([*SYNTAX, *TAGS, *TAGS, "\u2028", "-"]), max_size=6).map("".join)
)
def test_a_sentence_parsed_tag_by_tag_has_the_tree_or_the_error_that_jinja_gives(source):
    def outcome(parse):
        try:
            return parse(source)
        except TemplateSyntaxError as error:
            return error.message

    assert outcome(parse_sentence) == outcome(environment(False).parse)


@given(st.lists(st.sampled_from(SYNTAX)).map("".join))
def test_any_source_gives_text_or_a_named_problem(source):
    with suppress(TemplateError):
        assert isinstance(Template(source).render({"x": "a"}), str)
