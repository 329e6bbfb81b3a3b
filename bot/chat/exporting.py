"""Wishes for a report as a file: from its menu, by command, in words, or along with the question."""

import logging
import re

from adapters.chat import Click, Incoming, Origin
from agent.export.download import Format, Offer
from agent.export.exporting import offers, wanted
from agent.report.report import Report
from bot.chat.syntax import FORMAT_NAMES, command_words
from bot.chat.turn import Turn
from bot.messaging import access
from bot.messaging.origin import ChatOrigin, person_key
from bot.messaging.outbox import queue_upload
from bot.messaging.uploads import Upload
from storage import jobs
from storage.jobs import JobRecord
from storage.sql import Sql

log = logging.getLogger(__name__)

_CHOICE = re.compile(rf"(?P<name>{'|'.join(FORMAT_NAMES)})(?: (?P<number>[1-9][0-9]{{0,3}}))?")
COMMAND = re.compile(rf"export(?: (?:as |to )?{_CHOICE.pattern})?")

WHICH = "Which file? Write export and one of pdf, word, markdown, excel, csv, chart or bundle."
NO_REPORT = "There is no report here to make a file of. Ask a question first, or write in a report's thread."
NOT_BY_DM = "A file goes where its report is, so I sent none. For a report by DM, ask again after private."
WHEN_DONE = "I will send that file with the report."
ALREADY = "That file has just been asked for: it is, or will be, below its report."


def press(turn: Turn, click: Click, job: JobRecord) -> None:
    if chosen := _CHOICE.fullmatch(click.choice):
        _send(turn, click, job, [FORMAT_NAMES[chosen["name"]]], int(chosen["number"] or 0))


def command(turn: Turn, incoming: Incoming) -> None:
    chosen = _CHOICE.search(command_words(incoming.text))
    formats = [FORMAT_NAMES[chosen["name"]]] if chosen else []
    wish(turn, incoming, formats, number=int(chosen["number"] or 0) if chosen else 0)


def wish(
    turn: Turn, incoming: Incoming, formats: list[Format], *, number: int = 0, private: bool = False
) -> None:
    """`number` is that of a table or chart, or 0 for them all."""
    job = _meant(turn.sql, incoming)
    if job is None:
        turn.tell(NO_REPORT)
    elif not formats:
        turn.tell(WHICH)
    elif private and not ChatOrigin.of(job).is_direct:
        turn.tell(NOT_BY_DM)
    elif not job.over:
        send_at_end(turn.sql, job, formats)
        turn.tell(WHEN_DONE)
    elif _send(turn, incoming, job, formats, number) and job.thread != incoming.place.key:
        turn.tell("I will send that file below its report.")


def send_at_end(sql: Sql, job: JobRecord, formats: list[Format]) -> None:
    if formats:
        asked = ChatOrigin.of(job)
        asked.formats = list(dict.fromkeys([*asked.formats, *formats]))
        jobs.update(sql, job.id, origin=asked.model_dump_json())


def still_wished(sql: Sql, incoming: Incoming, earlier: list[JobRecord]) -> list[Format]:
    """The formats of this person's question that the bot has answered with one of its own."""
    if not (earlier and earlier[0].person == person_key(incoming)):
        return []
    formats = ChatOrigin.of(earlier[0]).formats
    report = jobs.report(sql, earlier[0].id) if formats else None
    return formats if report and report.ending == "needs_input" else []


def queue_wanted(sql: Sql, job: JobRecord, report: Report) -> None:
    """At a job's end: the report's own charts and data, and then what its asker has wished for."""
    asked = ChatOrigin.of(job)
    wished = [] if job.question.task == "recheck" or report.ending == "needs_input" else asked.formats
    try:
        files = wanted(report)
        files += _chosen(report, [each for each in wished if each not in {file.format for file in files}])
    except Exception:  # it would undo the job's ending, and so lose the report
        log.exception("A report's files could not be listed.")
        return
    for offer in files:
        queue_upload(sql, job, Upload.of(job, offer, asked.incoming))


def _send(turn: Turn, origin: Origin, job: JobRecord, formats: list[Format], number: int) -> bool:
    report = jobs.report(turn.sql, job.id)
    if refusal := access.evidence_refusal(turn.sql, turn.settings, origin, job):
        turn.tell(refusal)
    elif report is None:
        turn.tell(NO_REPORT)
    else:
        uploads = [Upload.of(job, offer, origin) for offer in _chosen(report, formats, number)]
        if sum(queue_upload(turn.sql, job, each) for each in uploads):
            return True
        turn.tell(ALREADY)
    return False


def _chosen(report: Report, formats: list[Format], number: int = 0) -> list[Offer]:
    """Also what the report does not offer: its upload then fails with the reason."""
    offered = [each for each in offers(report) if number in (0, each.number)] if formats else []
    return [
        offer
        for format in formats
        for offer in [each for each in offered if each.format == format] or [Offer(format, number or 1)]
    ]


def _meant(sql: Sql, incoming: Incoming) -> JobRecord | None:
    """The thread's latest report, or the one that this person waits for. Outside one, their own latest."""
    place, person = incoming.place, person_key(incoming)
    known = jobs.in_thread(sql, place.key)
    if not known and (not place.thread or incoming.kind == "direct"):
        known = [job for job in jobs.of_person(sql, person) if ChatOrigin.of(job).was_asked_in(place.channel)]

    def is_meant(job: JobRecord) -> bool:
        if not job.over:
            return job.person == person and job.question.task != "recheck"
        return job.status != "failed" and (job.person == person or not ChatOrigin.of(job).diverted_to)

    return next(filter(is_meant, known), None)
