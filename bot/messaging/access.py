"""Who may use the bot and its corpus, and where."""

import logging
from collections.abc import Sequence

from adapters.chat import Origin, Person
from bot.messaging.origin import ChatOrigin, person_key
from bot.settings import Settings
from storage import chat_state, jobs
from storage.jobs import JobRecord
from storage.spending import DAY
from storage.sql import Sql

log = logging.getLogger(__name__)


def refusal(sql: Sql, settings: Settings, origin: Origin) -> str | None:
    """Why this person may not ask here, if that is so."""
    if reason := _membership_refusal(sql, settings, origin):
        return reason
    person, channel, channels = origin.person, origin.place.channel, settings.allow_channels
    if channels and channel not in channels and _asked_privately_in(sql, origin) not in channels:
        return _until("I am not switched on in this channel", f"adds {channel} to FOOTNOTE_ALLOW_CHANNELS")
    is_listed = person.id in settings.allow_users or set(person.roles) & set(settings.allow_roles)
    if (settings.allow_users or settings.allow_roles) and not is_listed:
        remedy = f"adds {person.id} to FOOTNOTE_ALLOW_USERS or gives you an allowed role"
        return _until("You are not on the list of people who may ask me", remedy)
    return None


def is_admin(settings: Settings, person: Person) -> bool:
    """An outsider may be an admin of their own workspace."""
    return person.id in settings.admins or (person.admin and person.is_full_member)


def may_use_corpus(settings: Settings, origin: Origin) -> bool:
    """As far as the event tells. `reach.confined` also asks who else can read the channel."""
    if settings.corpus_channels:
        return origin.place.channel in settings.corpus_channels
    return origin.person.is_full_member and not origin.shared


def evidence_refusal(sql: Sql, settings: Settings, origin: Origin, job: JobRecord) -> str | None:
    """Evidence goes to that person alone, and can show more of the corpus than the report did."""
    if reason := _membership_refusal(sql, settings, origin):
        return reason
    may_see_corpus = origin.person.is_full_member or may_use_corpus(settings, origin)
    if settings.corpus and job.question.use_corpus and not may_see_corpus:
        return _until(
            "That evidence may quote documents that are for full members only",
            f"adds {origin.place.channel} to FOOTNOTE_CORPUS_CHANNELS",
        )
    reach = job.question.reach
    if not origin.person.is_full_member and (
        set(reach.channels) - {origin.place.channel} or reach.among_members
    ):
        return "That evidence may quote the team's own chat or tools, which are for full members only."
    return None


def served(sql: Sql, settings: Settings, platform: str) -> list[str]:
    """The workspaces that it answers in. Empty where a token reaches only one, as on Slack."""
    return settings.allow_workspaces or chat_state.home_workspaces(sql, platform)


def adopt(sql: Sql, settings: Settings, platform: str, workspaces: Sequence[str]) -> list[str]:
    """See `Inbox.adopt`. What an allow-list keeps out stays out when that list is taken away."""
    listed = settings.allow_workspaces
    chat_state.adopt_workspaces(sql, platform, [each for each in workspaces if not listed or each in listed])
    return served(sql, settings, platform)


def _membership_refusal(sql: Sql, settings: Settings, origin: Origin) -> str | None:
    place, person = origin.place, origin.person
    workspaces = served(sql, settings, place.platform)
    if person.stranger:
        log.warning(
            "Refused %s, who is in no workspace that is served. FOOTNOTE_ALLOW_WORKSPACES chooses those.",
            person_key(origin),
        )
        return _until(
            "I answer only members of the workspaces and servers that I am switched on in",
            "lets you into one, or adds yours to FOOTNOTE_ALLOW_WORKSPACES",
        )
    if workspaces and place.workspace not in workspaces:
        log.warning(
            "Refused the %s workspace %s. To serve it, list it in FOOTNOTE_ALLOW_WORKSPACES beside %s "
            "and those of your other platforms.",
            place.platform,
            place.workspace,
            ",".join(workspaces),
        )
        return _until("I am not switched on here", f"adds {place.workspace} to FOOTNOTE_ALLOW_WORKSPACES")
    if person.outsider and not settings.allow_outsiders:
        return _until(
            "I answer only members of the organisation that runs me", "sets FOOTNOTE_ALLOW_OUTSIDERS"
        )
    return None


def _asked_privately_in(sql: Sql, origin: Origin) -> str | None:
    """No list names the DM in which a private question is answered. For a day it counts as that channel."""
    for job in jobs.of_person(sql, person_key(origin), limit=50):
        asked = ChatOrigin.of(job)
        channel = asked.incoming.place.channel
        came_here = asked.place and channel != asked.place.channel == origin.place.channel
        if came_here and sql.now() - job.created_at < DAY:
            return channel
    return None


def _until(reason: str, remedy: str) -> str:
    return f"{reason}. That lifts when an admin {remedy}."
