import pytest

from agent.reading.formats.slack_messages import addresses_others, plain_text


@pytest.mark.parametrize(
    ("markup", "plain"),
    [
        ("<@UBOT>: who?", "who?"),
        ("Hey <@UBOT|footnote>, who?", "Hey who?"),
        ("ask <@W1> or <@U2|bob> or <@U3>", "ask @Olga or @bob or @U3"),
        ("in <#C1|general> and <#C2|>", "in #general and #C2"),
        ("<!here> <!subteam^S1|@legal>", "@here @legal"),
        ("<!date^1392734382^{date}|February 18th>", "February 18th"),
        ("<https://a.example/?x=1&amp;y=2>", "https://a.example/?x=1&y=2"),
        ("<https://a.example/r.pdf|the report>", "the report https://a.example/r.pdf"),
        ("<https://a.example/very/long|https://a.example/ve…ng>", "https://a.example/very/long"),
        ("<http://a.example/page|a.example/page>", "http://a.example/page"),
        ("What is <http://ASP.NET|ASP.NET>?", "What is ASP.NET?"),
        (
            "site:<http://a.example|a.example> -site:<http://b.example/x|b.example/x>",
            "site:a.example -site:b.example/x",
        ),
        ("<mailto:a@a.example|a@a.example>", "a@a.example"),
        ("&lt;@UBOT&gt; &amp;lt; 1 &lt; 2", "<@UBOT> &lt; 1 < 2"),
        ("at 10:30:45", "at 10:30:45"),
    ],
)
def test_markup_becomes_what_was_typed(markup, plain):
    assert plain_text({"text": markup}, {"W1": "Olga"}, "UBOT") == plain


def test_emoji_become_characters():
    emoji = [{"type": "emoji", "name": "+1", "unicode": "1f44d-1f3fd"}, {"type": "emoji", "name": "parrot"}]
    blocks = [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": emoji}]}]
    message = {"text": "thanks :+1::skin-tone-4: :parrot:", "blocks": blocks}
    assert plain_text(message, {}, "UBOT") == "thanks 👍🏽"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [("<@UBOT> hi", False), ("<@U2> hi", True), ("<!subteam^S1> hi", True), ("&lt;@U2&gt; in <#C1>", False)],
)
def test_whether_somebody_else_is_addressed(markup, expected):
    assert addresses_others(markup, "UBOT") is expected
