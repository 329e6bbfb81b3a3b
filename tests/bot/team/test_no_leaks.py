from tests.bot.team.leaks import play


async def test_no_word_goes_where_it_may_not_and_the_allowed_ones_arrive():
    """`benchmarks.leaks` plays more seeds for longer, also on PostgreSQL."""
    faults, counts = await play(seed=1, steps=30)

    assert faults == []
    for done in (
        "owed",
        "cited in model mode",
        "cited in quotes mode",
        "web queries",
        "changes during a run",
    ):
        assert counts[done]
