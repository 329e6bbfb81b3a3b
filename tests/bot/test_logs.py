import contextvars
import json
import logging

import pytest

from bot.logs import JOB, JsonFormatter


def logged(message, name="bot.jobs", error=None):
    record = logging.LogRecord(name, logging.ERROR, "", 0, message, (), error and (type(error), error, None))
    return JsonFormatter(["sk-configured"]).format(record)


@pytest.mark.parametrize(
    "message",
    [
        "key sk-configured refused",
        "token xoxb-123-configured",
        "Authorization: Bearer configured",
        "postgresql://me:configured@db/footnote",
        "https://hooks.slack.com/commands/T1/configured",
        "https://example.com/v1?key=configured&x=1",
    ],
)
def test_secrets_are_left_out(message):
    assert "configured" not in logged(message)
    assert "[secret]" in logged(message)


def test_page_text_in_an_exception_or_a_librarys_payload_is_left_out():
    assert "page text" not in logged("It failed.", error=ValueError("page text"))
    assert "page text" not in logged("Request failed\npage text", name="slack_sdk.web")


def test_a_line_names_its_job():
    def within_a_job():
        JOB.set("abc")
        return json.loads(logged("two\nlines", error=KeyError()))

    entry = contextvars.copy_context().run(within_a_job)
    assert (entry["job"], entry["level"], entry["error"]) == ("abc", "error", "KeyError")
