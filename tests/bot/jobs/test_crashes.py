"""A short run of `benchmarks/reliability`: real servers, `kill -9`, and calls that fail."""

from benchmarks.reliability import crashes
from benchmarks.reliability.askers import Askers, Tally
from benchmarks.reliability.world import open_world
from tests.standins.slack_workspace import BOT


async def test_kills_and_failing_calls_lose_no_question_and_double_no_answer():
    outcome = await crashes.run(questions=12, kills=3, failures=0.1, seed=1, speed=20)

    tally = outcome.tally
    assert (tally.questions, outcome.kills) == (12, 3) and outcome.luck.failures
    assert (tally.lost, tally.answered_twice, tally.frozen, tally.spare_messages) == (0, 0, 0, 0)
    assert outcome.errors == []


def test_the_tally_would_show_each_of_those_faults():
    def post(asked, kind, text):
        options = {"metadata": {"event_payload": {"kind": kind}}}
        message = asked.message
        world.slack.workspace.add(message.channel, BOT, text=text, thread=message.ts, options=options)

    with open_world() as world:
        askers = Askers(world.slack)
        unanswered, doubled, _ = askers.mention(), askers.mention(), askers.command()
        post(unanswered, "progress", "Reading…")
        for _ in range(2):
            post(doubled, "progress", "Done")
            post(doubled, "report", doubled.topic.fact)

        assert askers.tally() == Tally(
            questions=3, with_the_fact=1, lost=1, answered_twice=1, frozen=1, spare_messages=1, turned_away=1
        )
