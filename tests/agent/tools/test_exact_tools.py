"""`find`, `compare` and `list_documents`, through the real loop."""

import pytest

from agent.question import File
from agent.report.report import summary_line
from agent.tools import find, tool
from tests.standins.documents import pdf
from tests.standins.model import call
from tests.standins.world import ACCOUNTS, Thread, Web, ids, page, plan, write

OLD = """# Lease

## 1. Rent

1.1 The rent is due within 45 days. It is paid by transfer.

## 2. Pets

2.1 The tenant may keep one cat.

## 3. Keys

3.1 Lost keys are replaced by the landlord.
"""
NEW = """# Lease

## 1. Rent

1.1 The rent is due within 20 days. It is paid
by transfer.

## 2. Keys

2.1 Lost keys are replaced by the landlord.
"""
THINK = call("think", thought="Look.", sub_questions=["What does it say?"])
NONE = write("0 occurrences of “GDPR” were in the text searched. [[0 occurrences]]")
GIVE_UP = call("compile_report", markdown="", gaps=["Nothing."])


@pytest.fixture
async def web():
    pages = Web()
    yield pages
    await pages.aclose()


@pytest.fixture
def folder(tmp_path):
    (docs := tmp_path / "docs").mkdir()
    (docs / "old.md").write_text(OLD.replace("\n", "\n\nEffective 2 May 2021.\n", 1))
    (docs / "new.md").write_text(NEW)
    return docs


@pytest.fixture
def team(web, model, folder):
    return Thread(web, corpus=folder)


def attached(**texts):
    return [File(name=f"{name}.md", content=text.encode()) for name, text in texts.items()]


async def observed(thread, model, *calls, **fields):
    model.script([THINK, *calls], GIVE_UP, GIVE_UP)
    await thread.ask("What does it say?", **fields)
    return "\n".join(model.requests[1].observations[-len(calls) :])


async def test_that_a_text_is_absent_is_cited_as_a_search(web, model):
    model.script([THINK, call("find", text="GDPR")], NONE)
    report = await Thread(web).ask("Does it mention GDPR?", files=attached(new=NEW))
    assert [statement.check for statement in report.statements] == ["supported"]
    assert report.citations[0].passage == "0 occurrences of “GDPR” in new.md, all of its text searched."
    assert "Search for “GDPR” in new.md" in report.markdown
    assert "(find)" not in report.markdown
    assert summary_line(report).startswith("1 source read")
    assert [source.audience for source in report.sources] == ["thread", "thread"]


async def test_occurrences_are_passages_with_their_pages(web, model):
    content = pdf(["The Harbour  Fee is low."], ["Nothing is said here."], ["No harbour fees are due."])
    files = [File(name="port.pdf", content=content)]
    seen = await observed(Thread(web), model, call("find", text="harbour fee"), files=files)
    assert (
        "2 occurrences of “harbour fee” in port.pdf (1 within longer words), on pages 1, 3, all 3 pages"
        in seen
    )
    assert len(set(ids(model.requests[1], "is low", "are due"))) == 2


async def test_a_document_read_in_part_says_so(web, model):
    web.add(page(ACCOUNTS, "Halvorsen", "Little.", reason="9 scanned pages were not read."))
    model.script(plan(), call("find", text="GDPR", url=ACCOUNTS), GIVE_UP, GIVE_UP)
    report = await Thread(web).ask()
    assert "read only in part, and the rest was not searched: 9 scanned" in model.requests[2].text
    assert not report.is_private


async def test_an_address_that_the_run_has_not_seen_is_not_opened(web, model):
    calls = call("find", text="x", url=ACCOUNTS), call("compare", before=ACCOUNTS, after=ACCOUNTS + "/2")
    assert (await observed(Thread(web), model, *calls)).count("not found among those") == 2
    assert web.opened == []


async def test_a_corpus_is_searched_within_a_stated_limit(team, model, monkeypatch):
    monkeypatch.setattr(find, "MAX_DOCUMENTS", 1)
    assert "Not searched: 1 document past the limit" in await observed(team, model, call("find", text="cat"))


async def test_a_corpus_is_searched_whole(team, model):
    seen = await observed(team, model, call("find", text="one cat"))
    assert "1 occurrence of “one cat” in old.md" in seen
    assert "No occurrence in: new.md." in seen


async def test_an_outsider_learns_nothing_of_the_corpus(team, model):
    seen = await observed(team, model, call("find", text="cat"), call("list_documents"), use_corpus=False)
    assert "no tool" in seen
    assert "old.md" not in seen


async def test_the_list_has_dates_and_unread_files_and_is_private(team, model, folder):
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4 cut off")
    model.script([THINK, call("list_documents")], write("The corpus has 2 documents. [[The corpus has]]"))
    report = await team.ask("Which documents do you have?")
    assert "old.md, “Lease”, dated 2021-05-02.\nnew.md, “Lease”, no date." in report.citations[0].passage
    assert "broken.pdf could not be read" in report.citations[0].passage
    assert report.is_private


@pytest.mark.parametrize("is_edited", [False, True])
async def test_a_result_is_remembered_until_its_document_is_edited(team, model, folder, is_edited):
    url = (folder / "new.md").as_uri()
    model.script([THINK, call("list_documents")], call("find", text="GDPR", url=url), NONE)
    await team.ask("Does it mention GDPR?")
    if is_edited:
        (folder / "new.md").write_text(f"{NEW}\nThe GDPR applies.")
    model.script(GIVE_UP, GIVE_UP)
    await team.ask("Are you sure?")
    kept = [source.title for url, source in team.memory.ledger.sources.items() if url.startswith("tool:")]
    assert kept == ([] if is_edited else ["Search for “GDPR” in new.md"])


async def test_a_result_does_not_outlive_a_file_that_is_attached_anew(web, model):
    thread = Thread(web)
    model.script([THINK, call("find", text="GDPR")], NONE, GIVE_UP, GIVE_UP)
    await thread.ask("Does it mention GDPR?", files=attached(new=NEW))
    await thread.ask("And now?", files=attached(new="The GDPR applies."))
    assert list(thread.memory.ledger.sources) == ["attachment:new.md"]


async def test_the_judge_is_told_which_wording_is_old_and_which_is_new(web, model):
    model.script(
        [THINK, call("compare", before="attachment:old.md", after="attachment:new.md")],
        write("The rent is due within 20 days, not 45. [[45 days]][[20 days]]"),
    )
    report = await Thread(web).ask("What changed?", files=attached(old=OLD, new=NEW))
    assert "2 changes from old.md (old) to new.md (new): 1 reworded, 1 removed" in model.requests[1].text
    assert {cited.url for cited in report.citations} == {"attachment:old.md", "attachment:new.md"}
    judged = model.judge.requests[0].text
    assert (
        "(OLD wording of old.md, replaced in new.md > 1. Rent) 1.1 The rent is due within 45 days." in judged
    )
    assert "(NEW wording of new.md, not in old.md > 1. Rent) 1.1 The rent is due within 20 days." in judged


async def test_a_long_comparison_says_what_it_left_out(web, model, monkeypatch):
    monkeypatch.setattr(tool, "MOST_CHARS", 400)
    compare = call("compare", before="attachment:old.md", after="attachment:new.md", part=2)
    seen = await observed(Thread(web), model, compare, files=attached(old=OLD, new=NEW))
    assert "part 2 of 2: 2 passages are not shown" in seen
    assert "one cat" in seen


async def test_a_comparison_is_forgotten_with_its_labels_once_one_side_changes(web, model):
    thread, compare = Thread(web), call("compare", before="attachment:old.md", after="attachment:new.md")
    await observed(thread, model, compare, files=attached(old=OLD, new=NEW))
    assert "OLD wording" in thread.memory.ledger.model_dump_json()
    model.script(GIVE_UP, GIVE_UP)
    await thread.ask("And now?", files=attached(new=OLD))
    remembered = thread.memory.ledger.model_dump_json()
    assert "wording" not in remembered and "20 days" not in remembered
