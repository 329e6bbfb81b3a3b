import pytest

from bot.chat.commands import named
from bot.chat.intent import Request, is_for_the_bot, is_small_talk, parse


@pytest.mark.parametrize(
    ("text", "request_"),
    [
        ("deep why is the sky blue?", Request("why is the sky blue?", deep=True)),
        ("Private deep\nwhy?", Request("why?", deep=True, private=True)),
        ("deep: private: sea levels", Request("sea levels", deep=True, private=True)),
        ("--deep learning curves", Request("learning curves", deep=True)),
        ("deep deep learning costs", Request("deep learning costs", deep=True)),
        ("deep learning costs", Request("deep learning costs")),
        ("Private equity returns", Request("Private equity returns")),
        ("deep-sea mining", Request("deep-sea mining")),
        ("DeepMind's revenue", Request("DeepMind's revenue")),
    ],
)
def test_modifiers_are_told_from_the_subject(text, request_):
    assert parse(text) == request_


def test_a_command_is_the_whole_message():
    assert all(named(text) for text in ["Stop!", "please stop", " HELP ", "forget  all"])
    assert not any(named(text) for text in ["stop losses", "history of Rome", "forget it"])


@pytest.mark.parametrize(
    "text",
    ["Thanks!", "thank you so much 🙏", ":+1:", "👍", "ok, got it", "+1", "Vielen Dank", "谢谢", "forget it"],
)
def test_small_talk(text):
    assert is_small_talk(text)


@pytest.mark.parametrize(
    "text",
    ["Thanks, and in 2020?", "Shorter, please", "Great Wall", "that is wrong", "is it good?", "2021", "?"],
)
def test_not_small_talk(text):
    assert not is_small_talk(text)


def test_yes_answers_a_clarifying_question():
    assert is_small_talk("yes")
    assert not is_small_talk("yes", expects_reply=True)


@pytest.mark.parametrize(
    ("text", "alone", "among_colleagues"),
    [
        ("And who runs it now?", True, True),
        ("as a table", True, True),
        ("can you find the 2020 figure", True, True),
        ("the one in Georgia", True, False),
        ("shall we put that in the deck?", True, False),
        ("I'll forward this to legal", False, False),
    ],
)
def test_whom_the_asker_is_talking_to(text, alone, among_colleagues):
    assert is_for_the_bot(text, among_colleagues=False) == alone
    assert is_for_the_bot(text, among_colleagues=True) == among_colleagues
