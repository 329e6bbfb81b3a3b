"""Who may use the bot, and where."""

from adapters.chat import Origin
from bot.chat.origin import Asked, person_key
from bot.settings import Settings
from storage import jobs
from storage.spending import DAY
from storage.sql import Sql


def refusal(sql: Sql, settings: Settings, origin: Origin) -> str | None:
    """Why this person may not ask here, if that is so."""
    reason = _by_the_lists(settings, origin)
    if reason and (earlier := _private_question(sql, origin)):
        return reason if _by_the_lists(settings, earlier) else None
    return reason


def outsider_refusal(settings: Settings, origin: Origin) -> str | None:
    if origin.person.outsider and not settings.allow_outsiders:
        return _until(
            "I answer only members of the organisation that runs me", "sets FOOTNOTE_ALLOW_OUTSIDERS"
        )
    return None


def may_use_corpus(settings: Settings, origin: Origin) -> bool:
    return not settings.corpus_channels or origin.place.channel in settings.corpus_channels


def _by_the_lists(settings: Settings, origin: Origin) -> str | None:
    place, person = origin.place, origin.person
    if settings.allow_workspaces and place.workspace not in settings.allow_workspaces:
        return _until("I am not switched on here", f"adds {place.workspace} to FOOTNOTE_ALLOW_WORKSPACES")
    if reason := outsider_refusal(settings, origin):
        return reason
    if settings.allow_channels and place.channel not in settings.allow_channels:
        return _until(
            "I am not switched on in this channel", f"adds {place.channel} to FOOTNOTE_ALLOW_CHANNELS"
        )
    is_listed = person.id in settings.allow_users or set(person.roles) & set(settings.allow_roles)
    if (settings.allow_users or settings.allow_roles) and not is_listed:
        remedy = f"adds {person.id} to FOOTNOTE_ALLOW_USERS or gives you an allowed role"
        return _until("You are not on the list of people who may ask me", remedy)
    return None


def _private_question(sql: Sql, origin: Origin) -> Origin | None:
    """No list names the DM in which a private question is answered. It allows follow-ups there for a day."""
    for job in jobs.of_person(sql, person_key(origin), limit=50):
        asked = Asked.of(job)
        came_here = (
            asked.place and asked.incoming.place.channel != asked.place.channel == origin.place.channel
        )
        if came_here and sql.now() - job.created_at < DAY:
            return asked.incoming
    return None


def _until(reason: str, remedy: str) -> str:
    return f"{reason}. That lifts when an admin {remedy}."
