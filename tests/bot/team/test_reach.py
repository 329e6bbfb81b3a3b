from adapters.chat import Answer, ChatError, Person
from tests.standins.chat import place

GUEST = Person(id="gus", guest=True)


async def test_the_audience_table(start, chat, loop):
    chat.people["gus"] = GUEST
    chat.shared_channels.add("partners")
    for name in ("general", "partners", "unlisted"):
        chat.add_channel(name, "ada")
    chat.add_channel("clients", "ada", "gus")
    chat.add_channel("board", "ada", is_public=False)
    chat.add_channel("legal", "bob", is_public=False)
    await start(history_channels=["general", "partners", "clients", "board", "legal"])

    async def reach(text, where, **how):
        await chat.say(text, where, **how)
        await chat.nth(Answer, len(chat.shown(Answer)) + 1)
        return set(loop.started[-1][0].reach.channels)

    public = {"general", "partners", "clients"}
    assert await reach("Why?", place("general")) == await reach("Why?", place("unlisted")) == public
    assert await reach("Why?", place("board")) == public | {"board"}
    assert await reach("Why?", place("dm-ada"), kind="direct") == public | {"board"}
    assert await reach("private Why?", place("clients")) == public | {"board"}
    assert await reach("Why?", place("partners")) == {"partners"}
    assert (
        await reach("Why?", place("clients"))
        == await reach("Why?", place("clients"), by=GUEST)
        == {"clients"}
    )
    assert await reach("Why?", place("dm-gus"), kind="direct", by=GUEST) == set()

    chat.fail("showable", ChatError("Slack would not say."))
    assert await reach("Why?", place("general")) == set()
    assert loop.started[-1][0].reach.withholds_history

    await chat.press("evidence", chat.shown(Answer)[0], by=GUEST)
    assert "full members only" in chat.told("gus")[0]
