import random
from pathlib import Path

import pytest

from user_task_generation._core.problems import TaskgenError
from user_task_generation.argument_value_generator import (
    ARGUMENT_GENERATORS,
    load_plugin,
    register_generator,
)
from user_task_generation.argument_value_generator._plugins import load_entry_points

PLUGIN = '''
from user_task_generation.argument_value_generator import register_generator

@register_generator
def order_id(context, prefix="ORD"):
    """An order's number."""
    return f"{prefix}-{context.random.randint(1000, 9999)}"

@register_generator
def refund(context):
    return context.values["total"] / 2
'''


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a distribution that has one entry point."""

    def run(entry):
        info = tmp_path / "shop-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: shop\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[taskgen.generators]\n{entry}\n")
        (tmp_path / "shop_words.py").write_text("def aisle():\n    return 'Dairy'\n")
        monkeypatch.syspath_prepend(tmp_path)

    load_entry_points.cache_clear()
    yield run
    load_entry_points.cache_clear()


def test_a_taken_name_is_refused():
    def generate_email():
        return "me@example.com"

    with pytest.raises(TaskgenError, match="is taken"):
        register_generator(generate_email)


def test_a_generator_that_uses_the_random_module_is_reproducible(sample):
    ARGUMENT_GENERATORS["roll"] = lambda: random.random()
    before = random.getstate()
    assert sample("roll") == sample("roll")
    assert len(set(sample("roll"))) == 30
    assert random.getstate() == before


def test_a_user_s_faker_is_seeded_and_on_the_run_s_clock(sample):
    ARGUMENT_GENERATORS["day"] = lambda context: str(context.faker.date_this_year())
    assert sample("day") == sample("day")
    assert all("2026-01-01" <= day <= "2026-03-02" for day in sample("day"))


def test_a_value_that_is_not_json_names_its_generator(sample):
    ARGUMENT_GENERATORS["odd"] = lambda: {1}
    with pytest.raises(TaskgenError, match="the generator odd returned"):
        sample("odd")


def test_a_plugin_can_be_loaded_twice_and_wrapped_in_a_list(sample):
    Path("mine.py").write_text(PLUGIN)
    load_plugin("mine.py")
    load_plugin("mine.py")
    lists = sample(
        "generate_list", element_generator="order_id", generator_arguments={"prefix": "X"}
    )
    assert {one[:2] for ids in lists for one in ids} == {"X-"}


def test_a_broken_plugin_is_reported_with_its_line(cli):
    Path("mine.py").write_text("x = 1\nx.y\n")
    assert "(line 2)" in cli("generators", "--plugin", "mine.py", status=1).stderr


def test_an_entry_point_is_found_by_name(install, sample):
    install("aisle = shop_words:aisle")
    assert sample("generate_list", 1, element_generator="aisle", max_length=1) == [["Dairy"]]


def test_an_entry_point_can_t_take_a_built_in_s_name(install, cli):
    install("generate_email = shop_words:aisle")
    assert "taken name" in cli("generators", status=1).stderr


def test_listing_has_samples_for_every_built_in_and_entry_point(install, cli):
    install("aisle = shop_words:aisle")
    entries = cli("generators").stdout.split("\n\n")
    assert len(entries) == 28
    assert all("\n  Samples" in entry for entry in entries)
    assert entries[0].startswith('aisle\n  No parameters.\n  Samples:\n    "Dairy"')


def test_listing_shows_a_plugin_s_parameters_and_survives_its_failure(cli):
    Path("mine.py").write_text(PLUGIN)
    output = cli("generators", "order_id", "refund", "--plugin", "mine.py").stdout
    assert 'An order\'s number.\n  Parameters:\n    prefix = "ORD"\n  Samples:\n    "ORD-' in output
    assert "No samples: the generator refund raised KeyError" in output


def test_listing_obeys_the_seed(cli):
    first, again, other = (cli("generators", "generate_url", "--seed", n).stdout for n in (1, 1, 2))
    assert first == again != other


def test_listing_suggests_a_name(cli):
    assert 'did you mean "generate_url"' in cli("generators", "generate_ur", status=1).stderr
