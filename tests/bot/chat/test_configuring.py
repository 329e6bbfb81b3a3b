import json

import pytest

from adapters.chat import Answer, Notice, Person
from bot.chat.configuring import is_change
from tests.standins.chat import place

ADMIN = Person(id="ada", name="Ada", admin=True)


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("set language: German", True),
        ("*Set Language = German*", True),
        ("settings depth deep", True),
        ("set instructions: Who asks? Nurses.\nBe brief.", True),
        ("set models of ZFC", False),
        ("settings language in Windows?", False),
        ("settings languages: which exist", False),
    ],
)
def test_a_question_is_not_taken_for_a_change(text, changes):
    assert is_change(text) is changes


async def test_admins_narrow_a_channel_and_cannot_widen_it(start, chat, loop, tmp_path):
    config = tmp_path / "mcp.json"
    server = {"command": "none", "tools": ["find"]}
    config.write_text(json.dumps({"mcpServers": {"Wiki": server, "payroll": server | {"channels": ["hr"]}}}))
    await start(models=["openai/a", "openai/b"], admins=["cy"], mcp_config=config, corpus=[tmp_path])
    changes = ["sources: wiki payroll", "models: `openai/b`", "depth: deep", "language: German"]
    for change in [*changes, "instructions: Be brief.", "models: openai/c", "sources: web", "depth:"]:
        await chat.say(f"set {change}", by=ADMIN)
    await chat.say("set language: French", by=Person(id="bob", admin=True, guest=True))
    await chat.say("set instructions: default", place("other"), by="cy")

    await chat.say("How tall?")
    await chat.say("And how wide?", (await chat.nth(Answer)).place)
    await chat.nth(Answer, 2)
    await chat.say("How old?", place("other"))
    await chat.nth(Answer, 3)
    first, follow_up, elsewhere = (question for question, _, _ in loop.started)

    assert (first.instructions, first.language, first.use_corpus) == ("Be brief.", "German", False)
    assert (first.reach.web, first.reach.models, first.reach.servers) == (False, ["openai/b"], ["Wiki"])
    assert [each.task for each in (first, follow_up, elsewhere)] == ["deep", "research", "research"]
    assert (elsewhere.language, elsewhere.use_corpus, elsewhere.reach.models) == ("", True, [])
    assert ["openai/a, openai/b." in chat.told()[0], "documents, Wiki" in chat.told()[1]] == [True, True]
    assert "no value" in chat.told()[2]
    assert "FOOTNOTE_ADMINS" in chat.told("bob")[0]
    assert len(chat.shown(Notice)) == 6
    await chat.say("settings", by="dee")
    assert "language: German\nsources: Wiki, payroll" in chat.told("dee")[0]
