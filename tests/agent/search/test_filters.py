from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.errors import InputError
from agent.search.dates import parse_date
from agent.search.filters import split_filters
from agent.search.provider import Filters

TODAY = date(2026, 3, 31)


def only(*sites):
    return Filters(sites=sites)


def without(*sites):
    return Filters(excluded_sites=sites)


def since(*day):
    return Filters(since=date(*day))


@pytest.mark.parametrize(
    ("text", "filters"),
    [
        ("What is X? site:example.com", only("example.com")),
        ("SITE:WWW.Example.com What is X?", only("example.com")),
        ("What is site:example.com X?", only("example.com")),
        ("What is X site:example.com?", only("example.com")),
        ("What is X? (site:a.com OR site:b.org)", only("a.com", "b.org")),
        ("What is X? site:a.com,b.org site:a.com", only("a.com", "b.org")),
        ("What is X? site:https://docs.python.org/3/library/", only("docs.python.org")),
        ("What is X? site:<http://example.com|example.com>", only("example.com")),
        ("What is X? site:.gov site:*.ac.uk", only("gov", "ac.uk")),
        ("What is X? site:bücher.de", only("xn--bcher-kva.de")),
        ("What is X? -site:reddit.com -site:quora.com", without("reddit.com", "quora.com")),
        ("What is X? since:2024", since(2024, 1, 1)),
        ("What is X? since:2024-03", since(2024, 3, 1)),
        ("What is X? since:2024/03/15.", since(2024, 3, 15)),
        ('What is X? since:"March 2024"', since(2024, 3, 1)),
        ("What is X? since:15.03.2024", since(2024, 3, 15)),
        ("What is X? since:7d", since(2026, 3, 24)),
        ("What is X? since:1m", since(2026, 2, 28)),
        ("What is X? Only use sec.gov.", only("sec.gov")),
        ("What is X? Please use only sources from sec.gov and europa.eu.", only("sec.gov", "europa.eu")),
        ("What is X, using only docs.python.org?", only("docs.python.org")),
        ("What is X using only docs.python.org?", only("docs.python.org")),
        ("What is X (only from who.int)?", only("who.int")),
        ("What is X? only on python.org", only("python.org")),
        ("What is X? .gov sources only", only("gov")),
        ("Using only Wikipedia, What is X?", only("wikipedia.org")),
        ("Search arxiv.org for What is X?", only("arxiv.org")),
        ("What is X, but not from reddit.com?", without("reddit.com")),
        ("What is X? Don’t use Reddit or Quora.", without("reddit.com", "quora.com")),
        ("What is X excluding medium.com?", without("medium.com")),
        ("What is X? Ignore results from pinterest.com.", without("pinterest.com")),
        ("What is X? No Reddit, please.", without("reddit.com")),
        ("What is X? Only sources since 2024.", since(2024, 1, 1)),
        ("What is X, published after 2023?", since(2024, 1, 1)),
        ("What is X using sources from the last six months?", since(2025, 9, 30)),
        ("What is X? Use only articles published since March 5th, 2025.", since(2025, 3, 5)),
        ("What is X? From the past week only.", since(2026, 3, 24)),
        (
            "What is X? Only use sec.gov, and only sources since 2024. -site:old.sec.gov",
            Filters(sites=("sec.gov",), excluded_sites=("old.sec.gov",), since=date(2024, 1, 1)),
        ),
    ],
)
def test_filters_leave_the_question(text, filters):
    assert split_filters(text, TODAY) == ("What is X?", filters)


def test_recent_news_is_a_date_filter():
    assert split_filters("Fusion news from the last week", TODAY) == ("Fusion news", since(2026, 3, 24))


@pytest.mark.parametrize(
    "text",
    [
        "How has the price of lithium changed since 2019?",
        "Since 2019, how has the price of lithium changed?",
        "How many papers has she published since 2019?",
        "What were Arsenal's results since 2019?",
        "How far did the index fall in the last 6 months?",
        "Which products are available only from apple.com?",
        "Is it sold only on amazon.com?",
        "Who founded booking.com?",
        "Can I build a chat app without socket.io?",
        "How do I serve files using only Node.js?",
        "How do I publish a package, without setup.py?",
        "Can this be built using only ASP.NET?",
        "What are the largest social networks, excluding Reddit?",
        "How do I host a site using only GitHub?",
        "About the site: who built it? And since: when?",
        "What does `site:example.com` do, and what is website:builder?",
        "Explain this:\n\n    if  x :\n        pass ,",
    ],
)
def test_a_topic_is_no_filter(text):
    assert split_filters(text, TODAY) == (text, Filters())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("What is X? since:banana", '"banana" is not a clear date'),
        ("What is X? since:01/02/2024", "not a clear date"),
        ("What is X? since:2024-13", "not a clear date"),
        ("What is X? since:2031", "in the future"),
        ("What is X? site:reddit", '"reddit" is not a domain'),
        ("What is X? site:[", "not a domain"),
        ("What is X? site:a.b.com -site:b.com", "both asked for and excluded"),
        ("site:example.com since:2024", "only filters"),
    ],
)
def test_a_bad_filter_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        split_filters(text, TODAY)


PIECES = ["site:", "-site:", "since:", "a.com", "only ", "sources ", "since ", "9999y", " ", ",", "(", '"']


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4)).map("".join))
def test_any_text_is_split_or_refused(text):
    with suppress(InputError):
        rest, filters = split_filters(text, TODAY)
        assert len(rest) <= len(text)
        assert filters != Filters() or rest == text


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-10T08:00:00+00:00",
        "Mar 10, 2026",
        "10 March 2026",
        "3 weeks ago",
        "Tue, 10 Mar 2026 08:00:00 GMT",
    ],
)
def test_dates_as_providers_write_them(text):
    assert parse_date(text, TODAY) == date(2026, 3, 10)
