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
        (2, "salesman", "2 salesmen"),
        (2, "Chairwoman", "2 Chairwomen"),
        (2, "grandchild", "2 grandchildren"),
        (2, "bookshelf", "2 bookshelves"),
        (2, "half-life", "2 half-lives"),
        (2, "human", "2 humans"),
        (2, "inbox", "2 inboxes"),
        (2, "ox", "2 oxen"),
        (2, "piece of paper", "2 pieces of paper"),
        (2, "large box of green tea", "2 large boxes of green tea"),
        (2, "sister-in-law", "2 sisters-in-law"),
        (2, "out-of-office reply", "2 out-of-office replies"),
        (2, "out of office reply", "2 out of office replies"),
        (2, "check-in", "2 check-ins"),
        (2, "SMS", "2 SMSes"),
        (2, "URL", "2 URLs"),
        (14.0, "day", "14 days"),
        (1.0, "day", "1 day"),
        (10.05, "day", "10.05 days"),
    ],
)
def test_count_and_noun_read_as_english(count, noun, words):
    assert plural(count, noun) == words
