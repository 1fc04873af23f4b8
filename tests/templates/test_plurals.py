import pytest

from user_task_generation._templates.wording import plural


@pytest.mark.parametrize(
    ("count", "noun", "words"),
    [
        (2, "quiz", "2 quizzes"),
        (2, "pop Quiz", "2 pop Quizzes"),
        (2, "hero", "2 heroes"),
        (2, "photo", "2 photos"),
        (2, "knife", "2 knives"),
        (2, "analysis", "2 analyses"),
        (2, "epoch", "2 epochs"),
        (14.0, "day", "14 days"),
        (1.0, "day", "1 day"),
        (10.05, "day", "10.05 days"),
    ],
)
def test_count_and_noun_read_as_english(count, noun, words):
    assert plural(count, noun) == words
