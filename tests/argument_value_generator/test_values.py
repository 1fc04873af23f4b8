import re
from datetime import UTC, date, datetime
from pathlib import Path
from random import Random

import pytest

from user_task_generation._core.problems import TaskgenError
from user_task_generation.argument_value_generator import (
    Context,
    faker,
    generate_datetime_range_iso,
    generate_list,
    generate_setting_value,
)


def test_weights_set_each_option_s_share(sample):
    values = sample("select_from_options", 2000, options=["a", "b", "c"], weights=[9, 1, 0])
    assert values.count("a") / 2000 == pytest.approx(0.9, abs=0.03)
    assert "c" not in values


def test_a_list_option_is_handed_out_as_a_copy(sample):
    first, second = sample("select_from_options", 2, options=[{"tags": []}])
    first["tags"].append("changed")
    assert second == {"tags": []}


def test_directory_gives_real_files_with_forward_slashes(sample):
    Path("a/b/folder.txt").mkdir(parents=True)
    for name in ("one.TXT", "two.txt", "three.png"):
        Path("a/b", name).touch()
    paths = sample("select_file_path_in_directory", directory="a\\b\\", file_extensions=["txt"])
    assert set(paths) == {"a/b/one.TXT", "a/b/two.txt"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("mark", [",", ";", "\t"])
def test_file_gives_lines_or_cells_however_it_was_saved(sample, encoding, mark):
    Path("t.txt").write_bytes("Zoë \r\n\r\nKim, Lee\r\n".encode(encoding))
    Path("t.csv").write_bytes(
        f'\r\nid{mark} Name\r\n1{mark}Zoë\r\n\r\n2{mark}"Kim, Lee"'.encode(encoding)
    )
    assert set(sample("select_from_file", path="t.txt")) == {"Zoë", "Kim, Lee"}
    assert set(sample("select_from_file", path="t.csv", column="name")) == {"Zoë", "Kim, Lee"}


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("id,name\n1,a", "nam", 'did you mean "name"'),
        ("id,name\n1,a", None, "several columns"),
        ("id,name\n", "name", "no value"),
        ('id,name\n1,"a\n2,b', "name", "not CSV"),
        ("id,name\n1,Kim, Lee", "name", "more cells"),
    ],
)
def test_faulty_table_is_refused(bind, text, column, message):
    Path("t.csv").write_text(text)
    with pytest.raises(TaskgenError, match=message):
        bind("select_from_file", path="t.csv", column=column)


@pytest.mark.parametrize(
    ("base", "name", "extensions", "path"),
    [
        ("C:\\Data", "a", ["txt"], "C:\\Data\\a.txt"),
        ("/home/me/", "a", [".txt"], "/home/me/a.txt"),
        ("C:/Data", "a.md", None, "C:/Data/a.md"),
        ("Documents", "a.md", ["*.txt"], "Documents\\a.txt"),
        ("~", "v1.2", ["txt"], "~/v1.2.txt"),
    ],
)
def test_path_is_joined_in_the_style_of_its_base(sample, base, name, extensions, path):
    paths = sample("generate_file_path", base_paths=base, file_names=name, extensions=extensions)
    assert set(paths) == {path}


@pytest.mark.parametrize(
    ("name", "parameters", "shape"),
    [
        ("generate_string", {"max_length": 30, "style": "kebab"}, r"[a-z0-9]+(-[a-z0-9]+){1,2}"),
        ("generate_string", {"max_length": 30, "style": "camel"}, r"[a-z]\w*[A-Z0-9]\w*"),
        ("generate_string", {"max_length": 30, "pattern": "[a-z_]+"}, r"[a-z]+(_[a-z]+){1,2}"),
        ("generate_string", {"max_length": 30, "max_words": 1}, r"[A-Za-z]+\d*"),
        ("generate_a1_cell", {"min_col": "z", "max_col": "AA", "max_row": 2}, r"(Z|AA)[12]"),
        ("generate_timestamp", {"max_hours": 0, "max_minutes": 9}, r"00:0\d:[0-5]\d"),
        ("generate_timestamp", {"format": "mm:ss", "max_seconds": 9}, r"[0-5]\d:0\d"),
        ("generate_email", {"organization": "Acme Corp"}, r"[a-z._]+@acmecorp\.example"),
        ("generate_url", {}, r"https://(\w+\.)?example\.(com|org|net)/\S+"),
        (
            "generate_url",
            {"include_protocol": False, "domains": "http://a.test/"},
            r"a\.test/\w\S+",
        ),
        ("generate_stream_url", {"protocols": "rtsp"}, r"rtsp://stream\.example\.com/\S+"),
        ("generate_stream_url", {"providers": "youtube"}, r"https://\S+/watch\?v=[\w-]{11}"),
        ("generate_filename", {"prefixes": "log", "extensions": "txt"}, r"log\w*\.txt"),
        ("generate_media_file_path", {}, r"[CD]:\\.+_(\d+p|4K)\.\w+"),
        ("generate_media_file_path", {"media_type": "audio"}, r".+\.(mp3|wav|flac|m4a|ogg|aac)"),
        ("generate_subtitle_filename", {"languages": "fr", "extensions": "srt"}, r"\w+\.fr\.srt"),
        ("generate_snip_file", {"directory": "a/b"}, r"a/b/\w+_2026-0[123]-\d\d_[\d-]{8}\.\w+"),
        ("generate_list_items", {"list_type": "numbered", "item_count": 2}, r"1\. .+\n2\. .+"),
        ("generate_list_items", {"list_type": "checkbox", "item_count": 1}, r"\[ \] .+"),
        ("generate_browser_query", {"language": "Japanese", "mode": "news"}, r"[^a-z]+"),
    ],
)
def test_values_have_the_documented_shape(sample, name, parameters, shape):
    assert [one for one in sample(name, 100, **parameters) if not re.fullmatch(shape, one)] == []


@pytest.mark.parametrize("mode", ["web", "images", "videos", "news"])
def test_each_mode_has_thousands_of_queries(sample, mode):
    assert len(set(sample("generate_browser_query", 20_000, mode=mode))) > 2000


def test_a_place_s_parts_agree(sample):
    places = sample(
        "generate_location", 200, allowed_countries=["GB"], as_dict=True, include_coords=True
    )
    assert all(50 < one["lat"] < 59 and -8 < one["lon"] < 2 for one in places)
    assert {(one["state"], one["iata"]) for one in places if one["city"] == "Edinburgh"} == {
        ("Scotland", "EDI")
    }


def test_a_product_gets_the_brand_and_modifier_asked_for(sample):
    asked = {"include_brand": True, "include_modifier": True, "modifier_types": "material"}
    for one in sample("generate_product_name", categories="books", as_dict=True, **asked):
        assert one["modifiers"] in (["hardcover"], ["paperback"])
        assert one["name"] == f"{one['brand']} {one['modifiers'][0]} {one['base_product']}"


def test_setting_value_follows_its_sibling():
    rules = {
        "speed": {"type": "number", "min": 0.1, "max": 0.3, "step": 0.1},
        "volume": {"type": "number", "min": 0, "max": 50, "step": 25, "suffix": "%"},
        "theme": {"type": "options", "options": ["Dark"]},
    }
    context = Context(random=Random(0))

    def values(**siblings):
        context.values = siblings
        return {generate_setting_value("name", rules, context=context) for _ in range(30)}

    assert values(name="speed") == {0.1, 0.2, 0.3}
    assert values(name="volume") == {"0%", "25%", "50%"}
    assert values(name="theme") == {"Dark"}
    with pytest.raises(TaskgenError, match='no rule is for "wifi"'):
        values(name="wifi")
    with pytest.raises(TaskgenError, match='"name" has no value yet'):
        values()


def test_a_slot_lasts_a_step_and_a_pair_key_lasts_a_task():
    context = Context(random=Random(0))

    def step(**parameters):
        context.values = {}
        fields = ("start", "end", "both")
        start, end, both = (
            generate_datetime_range_iso(one, context=context, **parameters) for one in fields
        )
        assert both == f"{start}|{end}"
        return both

    assert step() != step()
    paired = step(pair_key="lunch")
    assert step(pair_key="lunch") == paired != step(pair_key="dinner")
    context._memory.clear()
    assert step(pair_key="lunch") != paired


def test_full_business_hours_weight_keeps_to_weekday_office_hours(sample):
    starts = map(
        datetime.fromisoformat, sample("generate_datetime_range_iso", business_hours_weight=1)
    )
    assert all(start.weekday() < 5 and 9 <= start.hour < 17 for start in starts)


def test_each_element_of_a_list_gets_its_own_slot(sample):
    (slots,) = sample(
        "generate_list", 1, element_generator="generate_datetime_range_iso", min_length=10
    )
    assert len(set(slots)) > 5


def test_list_joins_as_json_text():
    arguments = {"options": [True]}
    assert (
        generate_list("select_from_options", arguments, 2, 2, return_as_string=True) == "true,true"
    )


def test_lists_that_multiply_past_the_limit_are_refused():
    inner = {"element_generator": "generate_a1_cell", "max_length": 1000}
    with pytest.raises(TaskgenError, match="10,000 values"):
        generate_list("generate_list", inner, max_length=1000)


def test_faker_counts_from_the_run_s_clock():
    context = Context(random=Random(0), now=datetime(1999, 6, 15, 12, tzinfo=UTC))
    assert "1999-06-12" <= faker("date_between", start_date="-3d", context=context) <= "1999-06-15"
    assert faker("date_time_this_month", context=context).startswith("1999-06")
    assert faker("date_of_birth", maximum_age=0, context=context)[:4] in ("1998", "1999")
    assert faker("credit_card_expire", end="+1d", context=context) == "06/99"
    assert faker("date_between", start_date="2020-01-01", end_date="2020-01-09") < "2020-01-10"


def test_a_program_s_own_faker_keeps_the_real_clock():
    from faker import Faker

    faker("date", context=Context(random=Random(0), now=datetime(1999, 6, 15, tzinfo=UTC)))
    made = Faker().date_between(start_date="-1d")
    assert type(made) is date
    assert abs(datetime.now(UTC).date() - made).days <= 2


def test_faker_takes_a_locale_and_gives_json(sample):
    assert not any(map(str.isascii, sample("faker", provider="name", locale="ja-JP")))
    assert [type(one) for one in faker("latlng")] == [float, float]
