from agent.reading.document import Document
from tests.contract.test_thread_as_source import answer, new_thread, sentence
from tests.standins.chat import settled


async def test_a_colleagues_file_is_kept_only_if_cited_and_until_its_message_is_deleted(idle_team, driver):
    team = idle_team
    team.drop_model()
    await team.start_bot()

    async def kept():
        packed = await team.bot.worker.store.read(lambda sql: sql.column("SELECT packed FROM documents"))
        return [Document.unpack(each).text for each in packed]

    thread = await new_thread(driver)
    await driver.say(thread, "", by="bob", files={"menu.txt": b"Soup is served on Fridays."})
    posted = await driver.say(thread, "", by="bob", files={"quote.txt": sentence("58,300").encode()})
    assert sentence("58,300") in (await answer(team, thread)).text
    await settled(team.bot)
    assert await kept() == [sentence("58,300")]
    await driver.delete(posted)
    await team.until_erased("58,300")
    assert await kept() == []
