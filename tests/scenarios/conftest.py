import pytest
from support.lending import write_lending

from user_task_generation._generation import selection


@pytest.fixture(autouse=True)
def _lending(_isolated, monkeypatch):
    write_lending()
    # The app has so few tasks that this many misses in a row find them all.
    monkeypatch.setattr(selection, "MOST_MISSES", 120)
