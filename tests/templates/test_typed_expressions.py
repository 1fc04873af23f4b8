import jinja2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from user_task_generation._templates.expression import Expression
from user_task_generation._templates.expression_json import ComputedValue
from user_task_generation._templates.limits import TemplateError
from user_task_generation._templates.template import Template

ITEMS = [
    {"id": "a", "price": 10.1, "tags": ["x"], "box": {"size": 2}},
    {"id": "b", "price": 0.2, "tags": [], "box": {"size": 1}, "gift": True},
]
NAMES = {
    "order": {"items": ITEMS, "note": None},
    "start": "2026-03-02T23:30",
    "1.when": "09:30",
    "api-key": "k",
    "n": 3,
}
SHARED_WITH_TEMPLATES = [
    ("start | add_minutes(45)", "2026-03-03T00:15"),
    ("'2026-03-02T09:00:30+01:00' | add_minutes(-600)", "2026-03-01T23:00:30+01:00"),
    ("${1.when} | add_minutes(60)", "10:30"),
    ("start | add_days(30)", "2026-04-01T23:30"),
    ("'2026-01-31' | add_months(1)", "2026-02-28"),
    ("start | minutes_until('2026-03-03T02:00+01:00')", 90),
    ("start | days_until('2026-02-27')", -3),
    ("[start | date, start | time, start | weekday]", ["2026-03-02", "23:30", "Monday"]),
    ("'2026-03-02T09:00:00-05:00' | datetime", "2026-03-02T14:00"),
    ("[1, 2] | zip(['a', 'b'])", [[1, "a"], [2, "b"]]),
    ("[1, 2, 1] | count_of(1)", 2),
    ("'a/b/c' | split('/') | last", "c"),
    ("{'a': 1} | merge({'b': 2}) | without('a')", {"b": 2}),
    ("{'a': [1, 2], 'b': [3]} | combinations", [{"a": 1, "b": 3}, {"a": 2, "b": 3}]),
    ("order.items | map(attribute='tags') | flatten", ["x"]),
    ("order.items | sort(attribute='box.size') | map(attribute='id')", ["b", "a"]),
    ("(order.items | max(attribute='price')).id", "a"),
    ("order.items | selectattr('gift', 'defined') | length", 1),
    ("self['api-key'] ~ n | pad(2)", "k03"),
]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        *SHARED_WITH_TEMPLATES,
        ("order.items | sum(attribute='price')", 10.3),
        ("100.1 - 100", 0.1),
        ("6 / n", 2),
        ("2.6 | round", 3),
        ("1 < n <= 3 and 'items' in order", True),
        ("order.items[-1:][0].id", "b"),
        ("order.gone.deeper is defined", False),
        ("order.note | default(1)", None),
        ("order.note | default(1, true)", 1),
        ("[] | first | default('none')", "none"),
        ("{'a': {'b': ${self.n}}}", {"a": {"b": 3}}),
        ("'${1.when}'", "${1.when}"),
        ("[{'a': 1}, {'a': 1}] | unique", [{"a": 1}]),
        ("range(n) | select('odd')", [1]),
        ("start is datetime and start is not date", True),
    ],
)
def test_value_and_its_type(source, expected):
    value = Expression(source).evaluate(NAMES)
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(("source", "expected"), SHARED_WITH_TEMPLATES)
def test_template_has_the_same_filters(source, expected):
    printed = Template("{{ x | tojson }}").render({"x": expected})
    assert Template(f"{{{{ ({source}) | tojson }}}}").render(NAMES) == printed


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("ordr == 1", 'did you mean "order"'),
        ("not order.itms", 'order has no field "itms"; did you mean "items"'),
        ("order.keys", 'no field "keys"'),
        ("n.__class__", "has no field"),
        ("order[typo] is defined", '"typo" has no value'),
        ("order.items | selectattr('gift')", 'no field "gift"'),
        ("order.items[2]", "its length is 2"),
        ("${1.when} + 60", "add_minutes"),
        ("'3' * 2", "can't work out"),
        ("'3' < 4", "can't compare"),
        ("'many' | int", "int needs a number"),
        ("[] | min", "min was given nothing"),
        ("[1] | zip([1, 2])", "one length"),
        ("n / 0", "divides by zero"),
        ("range(10 ** 30)", "make it smaller"),
        ("[[0] * 5000] * 5000 == []", "make it smaller"),
        ("9 ** 99 * 9 ** 99", "over 100 digits"),
    ],
)
def test_fault_on_some_values_is_an_error(source, message):
    expression = Expression(source)
    with pytest.raises(TemplateError, match=message):
        expression.evaluate(NAMES)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("n | add_day(1)", 'did you mean "add_days"'),
        ("n | startswith('a')", 'write "is startswith"'),
        ("n | add_days", "missing a required argument"),
        ("n | selectattr('a', 'equals', 1)", 'no test "equals"'),
        ("n.lower()", r"x \| lower"),
        ("len(n)", "only function is range"),
        ("1 if n", 'needs its "else"'),
        ("{{ n }}", "expression alone"),
        ("two words", "text goes in quotes"),
        ("", "syntax error"),
        ("${n}", "a reference is written"),
        ("[1, 2] | choose", "is random"),
        ("(" * 900 + "1" + ")" * 900, "nests over"),
    ],
    ids=lambda text: text[:20],
)
def test_fault_in_the_source_is_found_at_once(source, message):
    with pytest.raises(TemplateError, match=message):
        Expression(source)


def test_expression_lists_what_it_reads():
    expression = Expression("range(a) + [${1.b}, c | default(0), d.e is defined]")
    assert (expression.names, expression.references) == ({"a", "c", "d"}, {"1.b"})
    assert expression.required == {"a", "d", "1.b"}


def test_one_tag_keeps_its_type_and_text_around_it_makes_text():
    value = ComputedValue(["{{ n + 1 }}", {"at": "${1.when}", "say": "{{ n }} of {{ n }}"}, "{n}"])
    assert value.evaluate(NAMES) == [4, {"at": "09:30", "say": "3 of 3"}, "{n}"]
    assert (list(value.parts), value.variables) == ([(0,), (1, "at"), (1, "say")], {"n", "1.when"})


SOURCES = st.recursive(
    st.integers(-9, 9).map(str) | st.just("n"),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "({} + {})",
                "({} * {})",
                "({} - {})",
                "({} or {})",
                "([{}, {}] | max)",
                "({} if {} else 2)",
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=8,
)


@given(SOURCES)
def test_whole_numbers_come_out_as_in_jinja(source):
    assert Expression(source).evaluate(NAMES) == jinja2.Environment().compile_expression(source)(
        n=3
    )
