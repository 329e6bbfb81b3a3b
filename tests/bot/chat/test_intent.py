import pytest

from adapters.chat import Incoming, Person
from agent.models.encoders import Embedder
from agent.search.ranking import Ranker
from bot.chat.commands import named
from bot.chat.intent import Intent, Situation, bounded, by_likeness
from bot.chat.syntax import Request, has_question_mark, parse
from bot.chat.watching import split_request
from tests.standins.chat import place
from tests.standins.encoders import needs_multilingual


@pytest.mark.parametrize(
    ("text", "request_"),
    [
        ("deep why is the sky blue?", Request("deep why is the sky blue?", deep=True)),
        ("deep learning costs", Request("deep learning costs", deep=True)),
        ("*deep*: why?", Request("why?", deep=True)),
        ("deep", Request("", deep=True)),
        ("Private deep:\nwhy?", Request("Private why?", deep=True, private=True)),
        ("deep: private: sea levels", Request("sea levels", deep=True, private=True)),
        ("deep _private_ tides", Request("deep private tides", deep=True, private=True)),
        ("--deep learning curves", Request("learning curves", deep=True)),
        ("private --deep tides", Request("private tides", deep=True, private=True)),
        ("private -- my rent", Request("my rent", private=True)),
        ('private: "my rent"', Request('"my rent"', private=True)),
        ("**Private:** my rent", Request("my rent", private=True)),
        ("Private equity returns", Request("Private equity returns", private=True)),
        ("private-equity returns", Request("private-equity returns", private=True)),
        ('"private equity" returns', Request('"private equity" returns', private=True)),
        ("Privateers of Malta", Request("Privateers of Malta")),
        ("Is it private?", Request("Is it private?")),
        ("Deep Impact release date", Request("Deep Impact release date")),
        ("Deep: Impact of tides", Request("Impact of tides", deep=True)),
        ("deep-sea mining", Request("deep-sea mining")),
        ("DeepMind's revenue", Request("DeepMind's revenue")),
    ],
)
def test_modifiers_are_told_from_the_subject(text, request_):
    assert parse(text) == request_


@pytest.mark.parametrize(
    "form", ["*{}*", "_{}_", "`{}`", "**{}**", "~{}~", "__*{}*__", "||{}||", "“{}”", "'{}'", "> {}", "[{}]"]
)
def test_formatting_is_ignored(form):
    assert parse(f"{form.format('private')} rent").private
    assert parse(f"{form.format('Private:')} rent") == Request("rent", private=True)
    assert named(form.format("help")) is named("help")
    for text in [
        f"watch weekly {form.format('private:')} rent",
        f"{form.format('private')} watch weekly rent",
        f"{form.format('watch')} weekly private: rent",
        f"{form.format('watch weekly')} private: rent",
    ]:
        incoming = Incoming(id="1", place=place(), person=Person(id="ada"), kind="command", text=text)
        schedule, request = split_request(incoming)
        assert (str(schedule), request) == ("every week", Request("rent", private=True)), text


@pytest.mark.parametrize("text", ["private watch collections", '"Watch Dogs" reviews'])
def test_watch_can_be_part_of_the_subject(text):
    incoming = Incoming(id="1", place=place(), person=Person(id="ada"), kind="command", text=text)
    schedule, request = split_request(incoming)
    assert (schedule, request.text) == (None, text)


def test_a_command_is_the_whole_message():
    assert all(named(text) for text in ["Stop!", "please stop", " HELP ", "forget  all"])
    assert not any(named(text) for text in ["stop losses", "history of Rome", "forget it"])


def test_question_marks_of_any_script_count_and_those_of_links_do_not():
    assert all(map(has_question_mark, ["谁？", "من؟", "¿quién", "Ποιος;", "and https://a.example/b?"]))
    assert not any(map(has_question_mark, ["see https://a.example/?q=1", "ok; thanks"]))


def after_a_report(text, kind="thread", **more):
    return Situation(text=text, kind=kind, earlier_question="What is the ECB?", **more)


@pytest.mark.parametrize(
    ("situation", "said", "wants"),
    [
        (after_a_report("Who runs it?", "mention"), "nothing", "question"),
        (after_a_report("Who runs it?", "mention"), "stop", "question"),
        (after_a_report("can you stop?", "mention", is_running=True), "stop", "stop"),
        (after_a_report("thanks", "mention"), "nothing", "nothing"),
        (after_a_report("all well?", "direct"), "nothing", "help"),
        (after_a_report("in euros"), "steer", "question"),
        (after_a_report("hello all"), "help", "nothing"),
        (Situation(text="rail budget", kind="mention"), "nothing", "help"),
        (Situation(text="rail budget", kind="command"), "nothing", "question"),
    ],
)
def test_what_is_certain_overrules_the_model(situation, said, wants):
    assert bounded(Intent(wants=said), situation).wants == wants


def test_a_model_may_trim_a_wish_off_a_question_but_not_reword_it():
    def kept(**said):
        situation = Situation(text="DM me: why so?", kind="mention")
        return bounded(Intent(wants="question", **said), situation).question

    assert kept(private=True, question="why so?") == "why so?"
    assert kept(private=True, question="Why is it so?") is None
    assert kept(private=True, question="") is None
    assert kept(question="why") is None


@pytest.mark.parametrize("encoder", [False, pytest.param(True, marks=needs_multilingual)])
async def test_with_no_model_a_question_follows_up_and_thanks_start_nothing(encoder):
    ranker = Ranker(Embedder() if encoder else None)

    async def wants(text, **more):
        return (await by_likeness(ranker, after_a_report(text, **more))).wants

    assert await wants("Who is its director?") == await wants("所长是谁？") == "question"
    for thanks in ["thx a lot", "grazie mille", "dziękuję bardzo", "감사합니다", "شكرا جزيلا", "teşekkürler"]:
        assert await wants(thanks) == "nothing", thanks
        assert await wants(thanks, kind="direct") in ("nothing", "help"), thanks
    assert await wants("yes", expects_reply=True) == "question"
    assert await wants("PDF please") == await wants("as a Word file") == "file"
    assert "file" not in [await wants(text) for text in ("thanks for the PDF", "read the PDF", "word")]
    assert await wants("as a table") == ("question" if encoder else "nothing")
    assert await wants("cancel that", is_running=True) == ("stop" if encoder else "help")
