from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.errors import InputError
from bot.watches.schedule import check_interval, read_schedule, split_schedule

OSLO = ZoneInfo("Europe/Oslo")
FRIDAY = datetime(2027, 3, 26, 14, 7, 30, tzinfo=OSLO)  # the clocks go forward on Sunday


@pytest.mark.parametrize(
    ("written", "read", "first", "second"),
    [
        ("1d", "every day", "03-27 14:07", "03-28 14:07"),
        ("24h", "every day", "03-27 14:07", "03-28 14:07"),
        ("Daily at 5pm", "every day at 17:00", "03-26 17:00", "03-27 17:00"),
        ("once a day at 12 am", "every day at 00:00", "03-27 00:00", "03-28 00:00"),
        ("every 3 days", "every 3 days", "03-29 14:07", "04-01 14:07"),
        ("90m", "every 90 minutes", "03-26 15:37", "03-26 17:07"),
        ("every 5 hours", "every 5 hours", "03-26 19:07", "03-27 00:07"),
        ("hourly", "every hour", "03-26 15:07", "03-26 16:07"),
        ("weekly", "every week", "04-02 14:07", "04-09 14:07"),
        ("every other week", "every 2 weeks", "04-09 14:07", "04-23 14:07"),
        ("every Monday at 9:30", "every Monday at 09:30", "03-29 09:30", "04-05 09:30"),
        ("weekly on sundays", "every Sunday", "03-28 14:07", "04-04 14:07"),
        ("weekdays at 8.30", "every weekday at 08:30", "03-29 08:30", "03-30 08:30"),
        ("monthly", "every month", "04-26 14:07", "05-26 14:07"),
    ],
)
def test_schedules_keep_the_askers_clock(written, read, first, second):
    schedule = read_schedule(written)
    cron = schedule.cron(FRIDAY.timestamp(), OSLO.key)
    checks = [due := cron.next_check(FRIDAY.timestamp()), cron.next_check(due)]
    assert str(schedule) == read
    assert [f"{datetime.fromtimestamp(check, OSLO):%m-%d %H:%M}" for check in checks] == [first, second]


@pytest.mark.parametrize(
    "written",
    ["", "often", "0d", "-1d", "1.5d", "day", "daily at 25", "hourly at 9", "daily on Monday", "1d 2h", "7"],
)
def test_what_cannot_be_read_gets_examples(written):
    with pytest.raises(InputError, match="every 6 hours"):
        read_schedule(written)


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("weekly: Who runs it?", "Who runs it?"),
        ("daily at what time does it open?", "at what time does it open?"),
        ("weekly on-call rota", "on-call rota"),
        ("every day 5 best films", "5 best films"),
    ],
)
def test_the_question_is_left_whole(text, rest):
    assert split_schedule(text)[1] == rest


def test_the_shortest_interval():
    check_interval(read_schedule("60m"), 60)
    with pytest.raises(InputError, match="at most every hour"):
        check_interval(read_schedule("59m"), 60)


WORDS = "every once a other 3 ٣ 9999 0 d mo weeks daily weekly weekday monday frİday on at 9 23:59 pm : ſ"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=6).map(" ".join))
def test_whatever_is_read_has_a_next_check(text):
    schedule, rest = split_schedule(text)
    assert text.endswith(rest)
    if schedule:
        assert schedule.cron(FRIDAY.timestamp(), OSLO.key).next_check(FRIDAY.timestamp()) > FRIDAY.timestamp()
