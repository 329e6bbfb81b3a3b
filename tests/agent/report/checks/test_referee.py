"""Which claims go to the model, and how far its word counts."""

import json

import pytest

from agent.models.protocol import Message, NoModelLeft, Reply, Usage
from agent.reading.document import Passage
from agent.report.checks.checker import Checker, Claim
from agent.report.checks.claim import COMPUTED
from agent.report.checks.referee import MAX_CLAIMS

DEAL = "Norvik acquired Brandt for $4.2 billion. Entry is $9 for adults and free for children."
PARAPHRASE = "Norvik swallowed its rival Brandt."  # true, but fails without a model
REARRANGED = "Entry is free for adults."  # false, but passes without one


class Referee:
    def __init__(self, reply):
        self.reply, self.prompts = reply, []

    async def complete(self, messages):
        self.prompts.append(messages[-1].content)
        if isinstance(self.reply, Exception):
            raise self.reply
        message = Message(role="assistant", content=self.reply)
        return Reply(message=message, model="referee", usage=Usage(model_calls=1))


def ruling(verdict, quote="Norvik acquired Brandt", number=1):
    return json.dumps({"id": number, "quote": quote, "verdict": verdict})


async def judge(model, *texts, **fields):
    claims = [Claim(text=text, evidence=[Passage(text=DEAL)], **fields) for text in texts]
    return (await Checker(model=model).check(claims))[0]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Norvik acquired Brandt for $4.2 billion.", "supported"),
        ("Brandt was bought by Norvik for $4.2bn.", "supported"),
        ("Norvik acquired Brandt for $4.3 billion.", "contradicted"),
        ("Coffee lowers blood pressure.", "not_found"),
    ],
)
async def test_a_plain_case_needs_no_model(text, verdict):
    model = Referee("")
    [judgement] = await judge(model, text)
    assert (judgement.verdict, model.prompts) == (verdict, [])


async def test_doubtful_claims_share_one_call_which_decides_them():
    model = Referee(f"[{ruling('contradicted', 'Entry is $9 for adults', 2)}, {ruling('supported')}]")
    judgements = await judge(model, PARAPHRASE, "Norvik acquired Brandt.", REARRANGED)
    assert [judgement.verdict for judgement in judgements] == ["supported", "supported", "contradicted"]
    assert judgements[2].quotes == {0: "Entry is $9 for adults"}
    assert [prompt.count(DEAL) for prompt in model.prompts] == [1]


async def test_calling_a_statement_a_conclusion_does_not_get_it_past_the_model():
    model = Referee(ruling("not_found"))
    [judgement] = await judge(model, "Norvik acquired Brandt to ruin it.", inference=True)
    assert judgement.verdict == "not_found"
    assert "Conclusion: Norvik acquired Brandt to ruin it." in model.prompts[0]


@pytest.mark.parametrize(("said", "verdict"), [("contradicted", "contradicted"), ("supported", "not_found")])
async def test_in_a_fact_check_a_missing_figure_can_be_contradicted_but_not_supported(said, verdict):
    model = Referee(ruling(said, "free for children"))
    [judgement] = await judge(model, "Children pay 300 cents for entry.", fact_check=True)
    assert (judgement.verdict, len(model.prompts)) == (verdict, 1)


@pytest.mark.parametrize("subject", ["Penman", "The other package"])
async def test_a_title_does_not_settle_a_line_with_a_subject_of_its_own(subject):
    model = Referee(ruling("not_found"))
    evidence = [Passage(text=f"{subject} writes spreadsheets.", context="tablib")]
    [judgement], _ = await Checker(model=model).check(
        [Claim(text="tablib writes spreadsheets.", evidence=evidence)]
    )
    assert judgement.verdict == "not_found"


async def test_in_a_fact_check_a_heading_settles_nothing():
    evidence = [Passage(text="Highest protocol: 2", context="Penman's default")]
    claim = Claim(text="Penman's default protocol is 2.", evidence=evidence, fact_check=True)
    [judgement], _ = await Checker(model=Referee(ruling("not_found"))).check([claim])
    assert judgement.verdict == "not_found"


async def test_each_passage_that_the_ruling_may_rest_on_stays_cited():
    said = [DEAL, "Norvik had long eyed its competitor.", "Coffee lowers blood pressure."]
    claim = Claim(
        text="Norvik swallowed Brandt, a firm that it had wanted.", evidence=[Passage(text=t) for t in said]
    )
    [judgement], _ = await Checker(model=Referee(ruling("supported"))).check([claim])
    assert judgement.quotes == {0: "Norvik acquired Brandt", 1: said[1]}


async def test_a_unit_that_the_source_does_not_give_is_judged():
    evidence = [Passage(text="Cheese | Sold | Shops\nBrindle | 5,200 | 140")]
    claim = Claim(text="Brindle sold about 5,000 tonnes.", evidence=evidence)
    [judgement], _ = await Checker(model=Referee(ruling("not_found"))).check([claim])
    assert judgement.verdict == "not_found"


async def test_the_words_around_a_calculated_figure_are_judged_too():
    evidence = [Passage(text=DEAL), Passage(text="18", context=COMPUTED)]
    claim = Claim(text="Entry for a couple is $18 because Norvik is greedy.", evidence=evidence)
    [judgement], _ = await Checker(model=Referee(ruling("not_found"))).check([claim])
    assert judgement.verdict == "not_found"


@pytest.mark.parametrize(
    "reply",
    [
        f"Here you are:\n```json\n[{ruling('Supported')}]\n```",
        f'[{ruling("supported")}, {{"id": 2, "quo',
        ruling("supported", "“Norvik  acquired\nBrandt”"),
    ],
)
async def test_an_untidy_reply_counts_with_the_source_s_own_spelling(reply):
    [judgement] = await judge(Referee(reply), PARAPHRASE)
    assert (judgement.verdict, judgement.quotes) == ("supported", {0: "Norvik acquired Brandt"})


@pytest.mark.parametrize(
    "reply",
    [
        ruling("supported", "Norvik swallowed Brandt"),
        ruling("supported", None),
        ruling("supported", number=2),
        ruling("perhaps"),
        "I cannot tell.",
        NoModelLeft("every model is down"),
    ],
)
async def test_without_a_usable_ruling_the_local_verdict_stands(reply):
    assert await judge(Referee(reply), PARAPHRASE) == await judge(None, PARAPHRASE)


async def test_of_too_many_claims_those_that_would_pass_are_asked_about():
    model = Referee("")
    await judge(model, *[PARAPHRASE] * MAX_CLAIMS, REARRANGED)
    [prompt] = model.prompts
    assert (prompt.count(PARAPHRASE), prompt.count(REARRANGED)) == (MAX_CLAIMS - 1, 1)
