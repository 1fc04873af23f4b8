"""A template that skips Jinja's compiler gives what Jinja would."""

from random import Random

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from user_task_generation._templates.context import RenderContext
from user_task_generation._templates.limits import TemplateError
from user_task_generation._templates.template import Template

expressions = st.recursive(
    st.sampled_from(["a", "b", "sep", "self['a']", "'k'", "2", "none", "(a is defined)"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *("({} and {})", "({} or {})", "(not {})", "({} if {} else {})", "({}).k"),
                *("({} == {})", "({} < {})", "({} in {})", "({} not in {})", "({})[{}]"),
                *("({} | quote)", "({} | plural({}))", "([{}, {}] | choose)", "({} is undefined)"),
            ]
        ),
        inner,
        inner,
        inner,
    ),
    max_leaves=6,
)
sources = st.recursive(
    st.just("text ")
    | expressions.map("{{{{ {} }}}}".format)
    | expressions.map("{{% set sep = {} %}}".format),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=3).map("".join)
        | st.builds(
            "{{% if {} %}}{}{{% elif {} %}}x{{% else %}}{}{{% endif %}}".format,
            *[expressions, inner] * 2,
        )
    ),
    max_leaves=5,
)
values = st.sampled_from([1, 0, "k", True, None, ["k", 2], {"k": "v"}])


def outcome(template, given):
    context = RenderContext(random=Random(1))
    try:
        return template.say(given, context), context.work
    except TemplateError as error:
        return str(error)


@settings(max_examples=150, phases=[Phase.generate])
@given(sources, st.dictionaries(st.sampled_from(["a", "b", "sep"]), values, min_size=2))
def test_text_stated_values_and_errors_are_jinjas(source, given):
    direct, compiled = Template(source), Template(source)
    compiled._branching = None
    assert direct._branching is not None
    assert outcome(direct, given) == outcome(compiled, given)
