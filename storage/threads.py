"""What a thread remembers, its colleagues' messages among it, and forgetting all or a part of that."""

import hashlib
import re
from collections.abc import Callable, Sequence

from agent.question import Memory, Remark, words_by_address
from agent.report.erasure import names_any, permalink, without_any_use
from agent.report.ledger import Ledger, Source
from agent.report.report import Report
from agent.report.wording import EXACT_RESULT
from storage import chat_state, jobs, runs, watches
from storage.jobs import UNKNOWN, JobRecord, Scope
from storage.sql import Sql, marks


def memory(sql: Sql, thread: str, scope: Scope) -> Memory:
    """The latest that holds nothing from beyond the scope."""
    rows = sql.rows("SELECT * FROM thread_memories WHERE thread = ? ORDER BY saved_at DESC", thread)
    stored = next((row["memory"] for row in rows if scope.covers(row["scope"])), None)
    return Memory.model_validate_json(stored) if stored else Memory()


def remember(sql: Sql, thread: str, scope: str, memory: Memory) -> None:
    sql.run("DELETE FROM thread_memories WHERE thread = ? AND scope IN (?, ?)", thread, scope, UNKNOWN)
    sql.insert("thread_memories", thread=thread, scope=scope, saved_at=sql.now(), memory=_stored(memory))


def forget(sql: Sql, thread: str) -> int:
    """Deletes all that the thread asked, read and was told, and gives the number of its jobs."""
    _unshelve(sql, thread)
    for table in ("thread_memories", "outbox"):
        sql.run(f"DELETE FROM {table} WHERE thread = ?", thread)
    sql.run("DELETE FROM history_shown WHERE shown_in = ?", thread)
    return sql.run("DELETE FROM jobs WHERE thread = ?", thread)


def forget_jobs(sql: Sql, thread: str, erased: Sequence[JobRecord]) -> list[str]:
    """Deletes these jobs and what only they brought into the thread. Gives the ids of the restarted jobs.

    A job that is running holds the old memory in its state, so it begins again.
    """
    known = jobs.all_in_thread(sql, thread)
    erased_ids = {job.id for job in erased}
    kept = [job for job in known if job.id not in erased_ids]
    if not kept:
        forget(sql, thread)
        return []
    if known[0].id in erased_ids:
        sql.run("UPDATE jobs SET joined = 1 WHERE thread = ?", thread)
    erased_questions = {report.question for report, _ in _reports(sql, erased)}
    for job in erased:
        chat_state.remove_outgoing_of(sql, job.id)
        jobs.remove(sql, job.id)
    if not any(job.started_at for job in erased):
        return []
    running = [job for job in kept if job.status == "running"]
    for job in running:
        runs.restart(sql, job)
    scopes = {UNKNOWN, *(job.scope for job in kept if job.status in ("done", "stopped"))}
    sql.run(
        f"DELETE FROM thread_memories WHERE thread = ? AND scope NOT IN ({marks(scopes)})", thread, *scopes
    )
    _reduce_memories(sql, thread, _reports(sql, kept), erased_questions)
    return [job.id for job in running]


def revise_memories(sql: Sql, thread: str, revised: Callable[[Memory], Memory]) -> None:
    """Also deletes the documents that nothing names afterwards, so a running job has to begin again."""
    for row in sql.rows("SELECT scope, memory FROM thread_memories WHERE thread = ?", thread):
        memory = revised(Memory.model_validate_json(row["memory"]))
        query = "UPDATE thread_memories SET memory = ? WHERE thread = ? AND scope = ?"
        sql.run(query, _stored(memory), thread, row["scope"])
    _unshelve(sql, thread, unless_in=_what_names_documents(sql, thread))


def begun_by(sql: Sql, thread: str) -> str | None:
    """Nobody, once the first question has been forgotten."""
    first = jobs.where(sql, "thread = ? ORDER BY number LIMIT 1", thread)
    return first[0].person if first and not first[0].joined else None


def idle(sql: Sql, seconds: float) -> list[str]:
    """Threads that are not watched, and whose jobs have all been over for so long."""
    query = """SELECT thread FROM jobs LEFT JOIN watches ON job_id = jobs.id GROUP BY thread
        HAVING COUNT(job_id) = 0 AND COUNT(ended_at) = COUNT(*) AND MAX(ended_at) < ?"""
    return sql.column(query, sql.now() - seconds)


def is_idle(sql: Sql, thread: str, seconds: float) -> bool:
    query = """SELECT 1 FROM jobs WHERE thread = ?
        AND (ended_at IS NULL OR ended_at >= ? OR id IN (SELECT job_id FROM watches)) LIMIT 1"""
    return not sql.value(query, thread, sql.now() - seconds)


def _reports(sql: Sql, of: Sequence[JobRecord]) -> list[tuple[Report, float]]:
    """Each with the time at which it was made."""
    return [(report, job.ended_at or 0) for job in of if (report := jobs.report(sql, job.id))]


def _reduce_memories(
    sql: Sql, thread: str, kept: list[tuple[Report, float]], erased_questions: set[str]
) -> None:
    reports = [report for report, _ in kept]
    questions = {report.question for report in reports} - erased_questions

    def reduced(whole: Memory) -> Memory:
        left = [report for report in whole.reports if report.question in questions or report in reports]
        return whole.model_copy(update={"reports": left, "ledger": _used_by(kept, whole.ledger)})

    revise_memories(sql, thread, reduced)


def _used_by(kept: list[tuple[Report, float]], ledger: Ledger) -> Ledger:
    """The sources that these reports read, and the passages that they cite."""
    last_used = {each.url: made_at for report, made_at in kept for each in report.sources}
    citations = [citation for report, _ in kept for citation in report.citations]
    sources = {
        url: source
        for url, source in ledger.sources.items()
        if url in last_used and not _was_attached_after(source, last_used[url])
    }
    passages = {
        key: passage
        for key, passage in ledger.passages.items()
        if passage.url in sources
        and any(
            cited.url == passage.cited_as(passage.url)
            and (cited.passage == passage.text or cited.quote in passage.text)
            for cited in citations
        )
    }
    return ledger.model_copy(
        update={
            "sources": sources,
            "passages": passages,
            "computations": {},
            "seen_urls": set(sources),
            "rejected_urls": ledger.rejected_urls & last_used.keys(),
        }
    )


def _was_attached_after(source: Source, moment: float) -> bool:
    """Then it is another file than the one of that name which was read before."""
    is_file = source.supplied and not source.url.startswith(("http://", "https://"))
    return is_file and source.read_at is not None and source.read_at.timestamp() > moment


def _what_names_documents(sql: Sql, thread: str) -> str:
    """The JSON in which the digests of the documents that are still needed occur."""
    query = """SELECT memory FROM thread_memories WHERE thread = ?
        UNION ALL SELECT baseline FROM baselines JOIN jobs ON id = job_id WHERE thread = ?
        UNION ALL SELECT report FROM reports JOIN jobs ON id = job_id WHERE thread = ?"""
    return "".join(sql.column(query, thread, thread, thread))


def _unshelve(sql: Sql, thread: str, unless_in: str = "") -> None:
    for digest in sql.column("SELECT digest FROM shelves WHERE thread = ?", thread):
        if digest in unless_in:
            continue
        sql.run("DELETE FROM shelves WHERE thread = ? AND digest = ?", thread, digest)
        sql.run(
            "DELETE FROM pages WHERE url_hash IN (SELECT url_hash FROM documents WHERE digest = ?)", digest
        )
        if not sql.value("SELECT 1 FROM shelves WHERE digest = ? LIMIT 1", digest):
            sql.run("DELETE FROM documents WHERE digest = ?", digest)


def _stored(memory: Memory) -> str:
    return memory.model_dump_json(exclude_computed_fields=True)


def save_remarks(sql: Sql, job: JobRecord, remarks: list[Remark]) -> None:
    """With an index, since every deletion in a workspace is looked up."""
    jobs.update(sql, job.id, question=job.question.model_copy(update={"remarks": remarks}).model_dump_json())
    sql.run("DELETE FROM remarks WHERE job_id = ?", job.id)
    if ids := {each.message_id for each in remarks} - {""}:
        values = [value for message_id in ids for value in (job.id, message_id)]
        sql.run(
            f"INSERT INTO remarks (job_id, message_id) VALUES {', '.join(['(?, ?)'] * len(ids))}", *values
        )


def jobs_that_read(sql: Sql, platform: str, message_id: str) -> list[JobRecord]:
    condition = "id IN (SELECT job_id FROM remarks WHERE message_id = ?) AND namespace || '' = ?"
    return jobs.where(sql, condition, message_id, platform)


def jobs_in_or_from(sql: Sql, thread: str, place_json: str) -> list[JobRecord]:
    """A private question is answered elsewhere, with the messages of the thread that it was asked in."""
    return jobs.where(sql, "thread = ? OR replace(origin, ?, '') <> origin", thread, place_json)


def jobs_with_any(sql: Sql, platform: str) -> list[JobRecord]:
    pattern = '%"author"%'
    return jobs.where(sql, "namespace = ? AND (question LIKE ? OR origin LIKE ?)", platform, pattern, pattern)


def note_forgetting(sql: Sql, platform: str, *, thread: str = "", author_id: str = "") -> None:
    """So that later questions do not read it from the chat again. What is not given stands for all."""
    sql.upsert("forgettings", "key", key=_key(platform, thread, author_id), asked_at=sql.now())


def forgotten_until(sql: Sql, platform: str, thread: str, author_ids: set[str]) -> dict[str, float]:
    """For each author, the time up to which their messages in the thread are forgotten, or 0."""
    keys = {
        author: [_key(platform, thread, author), _key(platform, thread, ""), _key(platform, "", author)]
        for author in author_ids
    }
    wanted = {key for each in keys.values() for key in each}
    rows = sql.rows(f"SELECT * FROM forgettings WHERE key IN ({marks(wanted)})", *wanted)
    times = {row["key"]: row["asked_at"] for row in rows}
    return {author: max(times.get(key, 0) for key in each) for author, each in keys.items()}


def _key(*parts: str) -> str:
    """It outlives what was forgotten, so it holds nothing readable."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


def erase_copies(sql: Sql, thread: str, erased: list[Remark]) -> list[str]:
    """From files, reports, memory, documents, baselines and traces. Gives the ids of the restarted jobs."""
    said = words_by_address(erased)
    gone = set(map(permalink, said))
    known = jobs.all_in_thread(sql, thread)
    texts = [each.text for each in erased]
    first_said = min((each.said_at.timestamp() if each.said_at else 0 for each in erased), default=0)
    older = [report for report, made_at in _reports(sql, known) if 0 < made_at < first_said]

    def cleared(report: Report) -> Report:
        """One from before the messages were written stays whole. Its copy in memory has the same usage."""
        is_older = any((each.question, each.usage) == (report.question, report.usage) for each in older)
        return report if is_older and not names_any(report, said) else without_any_use(report, said)

    for job in known:
        for url in said.keys() & sql.column("SELECT posted_in FROM files WHERE job_id = ?", job.id):
            sql.run("DELETE FROM files WHERE job_id = ? AND posted_in = ?", job.id, url)
        if (report := jobs.report(sql, job.id)) and (revised := cleared(report)) != report:
            texts += [each.passage for each in report.citations if each not in revised.citations]
            texts += [each.text for each in report.statements if each not in revised.statements]
            sql.run("DELETE FROM reports WHERE job_id = ?", job.id)
            jobs.save_report(sql, job, revised)
        sql.run("DELETE FROM events WHERE job_id = ?", job.id)  # any thought or query may repeat it
    for job in known:
        _revise_baseline(sql, job, texts, gone)
    running = [job for job in known if job.status == "running"]
    for job in running:
        runs.restart(sql, job)

    def revised_memory(memory: Memory) -> Memory:
        ledger = memory.ledger
        for url in [url for url in ledger.sources if permalink(url) in gone or url.startswith(EXACT_RESULT)]:
            ledger.drop(url)
        ledger.keep_passages(lambda passage: permalink(passage.cited_as(passage.url)) not in gone)
        ledger.computations = {}  # as in an exact result, a model may have typed the message's words in
        return memory.model_copy(update={"reports": list(map(cleared, memory.reports))})

    revise_memories(sql, thread, revised_memory)
    return [job.id for job in running]


def _revise_baseline(sql: Sql, job: JobRecord, texts: list[str], gone: set[str]) -> None:
    """It keeps what was quoted from the thread, and a follow-up's topic may have been taken from there."""
    baseline = watches.baseline(sql, job.id)
    erased, asked = _words(" ".join(texts)), _words(job.question.text)

    def is_copy(text: str) -> bool:
        return set() < _words(text) - asked <= erased

    pages = [page.model_copy(deep=True) for page in baseline.pages if permalink(page.url) not in gone]
    for finding in (finding for page in pages for finding in page.findings):
        if any(text and finding.said.endswith(text) for text in texts):  # it also cited an erased message
            finding.said = ""
    revised = baseline.model_copy(
        update={
            "pages": pages,
            "topic": job.question.text if is_copy(baseline.topic) else baseline.topic,
            "other_quotes": [each for each in baseline.other_quotes if not is_copy(each)],
            "queries": baseline.queries
            and ([each for each in baseline.queries if not is_copy(each)] or None),
            "private_queries": baseline.private_queries
            and [each for each in baseline.private_queries if not is_copy(each)],
        }
    )
    if revised != baseline:
        watches.save_baseline(sql, job.id, revised)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
