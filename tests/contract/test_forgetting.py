import pytest

from tests.contract.researcher import BUILDER, FERRY, OPENING, TOLL


def is_stored(tmp_path, words):
    return any(words.encode() in path.read_bytes() for path in (tmp_path / "data").glob("*.db*"))


async def watched_thread(team, driver, by="ann"):
    report = await team.ask()
    await driver.click(report, "Watch", by=by)
    await team.sees("I will check this every day")
    return report


@pytest.mark.policy
async def test_a_second_asker_forgets_only_their_own(team, driver, tmp_path):
    report = await watched_thread(team, driver)
    await team.ask(TOLL, report.spot, by="bob", files={"note.txt": TOLL.answer.encode()})
    await team.until(lambda: not team.working())
    assert is_stored(tmp_path, TOLL.question)

    await driver.say(report.spot, "forget", by="bob", mention=True)

    assert (await team.sees("I have forgotten your 1 question here")).only_for == "bob"
    assert not [words for words in (TOLL.question, "14 crowns", "note.txt") if is_stored(tmp_path, words)]
    await driver.command(driver.channel, "watches")
    assert "Skarvik" in (await team.sees("Your watches")).text
    await team.ask(BUILDER, report.spot)
    opening = next(each.text for each in team.model.requests if f"Question: {BUILDER.question}" in each.text)
    assert OPENING.answer in opening and "crowns" not in opening


@pytest.mark.policy
async def test_forget_all_reaches_others_threads_and_spares_their_questions(team, driver, tmp_path):
    anns, bobs = (await team.ask()).spot, (await team.ask(FERRY, by="bob")).spot
    await team.ask(TOLL, anns, by="bob", files={"note.txt": TOLL.answer.encode()})
    await team.ask(BUILDER, bobs)
    await team.until(lambda: not team.working())

    await driver.command(driver.channel, "forget all", by="bob")

    await team.sees("I have forgotten all that you asked: 2 questions")
    assert not is_stored(tmp_path, TOLL.question) and not is_stored(tmp_path, FERRY.answer)
    await driver.command(driver.channel, "history")
    history = (await team.sees("Your latest questions")).text
    assert OPENING.question in history and BUILDER.question in history


async def test_whoever_began_a_thread_erases_it_and_the_thread_hears_of_its_watches(team, driver, tmp_path):
    report = await watched_thread(team, driver, by="bob")
    await team.ask(FERRY, report.spot, by="bob")

    await driver.say(report.spot, "forget", mention=True)

    await team.sees("I have forgotten this thread: 2 questions")
    ended = await team.sees(f"I no longer watch “{OPENING.question}”")
    assert (ended.spot, ended.only_for) == (report.spot, None)
    assert not is_stored(tmp_path, FERRY.question)


async def test_words_kept_as_context_for_a_colleague_are_erased(team, driver, tmp_path):
    said = await driver.say(driver.channel, "My commute from Zanzibar is long.", by="bob")
    await team.ask(OPENING, await driver.thread_under(said))
    await team.until(lambda: not team.working())
    assert is_stored(tmp_path, "Zanzibar")

    await driver.command(driver.channel, "forget all", by="bob")

    await team.sees("I have forgotten all that you asked")
    assert not is_stored(tmp_path, "Zanzibar") and is_stored(tmp_path, OPENING.question)
