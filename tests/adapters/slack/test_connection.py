import json
import time

import httpx
import pytest

from adapters.chat import Notice, Person, Place, TryLater
from adapters.slack.chat import SlackChat
from agent.errors import InputError
from tests.standins.slack_delivery import signed_headers
from tests.standins.slack_workspace import ANN, APP_TOKEN, BOT_TOKEN, GENERAL, GROUP, TEAM

over_http = pytest.mark.parametrize("mode", ["http"])
CHALLENGE = json.dumps({"type": "url_verification", "challenge": "abc"}).encode()


@pytest.mark.parametrize(
    ("options", "variable"),
    [
        ({"bot_token": "xoxb-wrong"}, "SLACK_BOT_TOKEN"),
        ({"bot_token": APP_TOKEN}, "SLACK_BOT_TOKEN"),
        ({"bot_token": "xoxb-…\nmore"}, "SLACK_BOT_TOKEN"),
        ({"app_token": "xapp-wrong"}, "SLACK_APP_TOKEN"),
        ({"app_token": BOT_TOKEN}, "SLACK_APP_TOKEN"),
    ],
)
async def test_a_wrong_token_is_named_with_its_fix_and_never_shown(host, inbox, options, variable):
    with pytest.raises(InputError, match=f"{variable}.*page") as raised:
        await host.new_chat(**options).connect(inbox)
    assert await host.new_chat(**options).diagnose() == [str(raised.value)]
    assert next(iter(options.values())) not in str(raised.value)


async def test_a_wrong_address_is_not_blamed_on_the_token(slack, host):
    [fault] = await host.new_chat(api_url=f"{slack.workspace.url}/elsewhere").diagnose()
    assert fault.startswith("SLACK_API_URL")


def test_a_bot_token_alone_is_not_enough(slack):
    with pytest.raises(InputError, match=r"SLACK_APP_TOKEN.*SLACK_SIGNING_SECRET"):
        SlackChat(bot_token=BOT_TOKEN, api_url=slack.api_url)


@pytest.mark.parametrize("method", ["auth.test", "apps.connections.open"])
async def test_an_outage_at_the_start_is_waited_out(slack, connect, hear, method):
    outage = slack.fail(method, times=float("inf"))
    chat = await connect()
    assert "HTTP 503" in chat.problem() and "keep trying" in chat.problem()
    assert "HTTP 503" in (await chat.diagnose())[0]
    outage.times = 0
    await slack.until(lambda: not chat.problem())
    slack.mention("Who built it?")
    assert (await hear()).text == "Who built it?"


async def test_a_token_found_wrong_after_an_outage_shows_in_the_health(slack, connect):
    slack.fail("auth.test")
    chat = await connect(bot_token="xoxb-wrong")
    await slack.until(lambda: "Slack rejected SLACK_BOT_TOKEN" in chat.problem())
    with pytest.raises(TryLater, match="SLACK_BOT_TOKEN"):  # so that reports wait for a new one
        await chat.time_zone(Person(id=ANN))


async def test_missing_scopes_are_listed_and_only_an_essential_one_stops_it(slack, host, inbox):
    slack.workspace.scopes.remove("files:read")
    chat = host.new_chat(roles=[GROUP])
    files, groups = await chat.connect(inbox)
    await chat.close()
    assert "files:read, which it needs for reading attached files" in files
    assert "usergroups:read" in groups
    assert await chat.diagnose() == [files, groups]

    slack.workspace.scopes.remove("chat:write")
    with pytest.raises(InputError, match="chat:write"):
        await chat.connect(inbox)


async def test_an_unknown_user_group_is_diagnosed(slack, host):
    slack.workspace.scopes.add("usergroups:read")
    [fault] = await host.new_chat(roles=[GROUP, "researchers"]).diagnose()
    assert "no user group researchers" in fault


@pytest.mark.parametrize("mishap", ["ask_to_reconnect", "break_connections", "go_half_open"])
@pytest.mark.parametrize("refused_sockets", [0, 1])
async def test_the_socket_comes_back_and_is_honest_meanwhile(slack, connect, hear, mishap, refused_sockets):
    chat = await connect(ping_seconds=0.1)
    [old] = slack.courier.connections
    slack.courier.refused_sockets = refused_sockets
    getattr(slack, mishap)()
    if refused_sockets:
        await slack.until(chat.problem)
    await slack.until(lambda: old not in slack.courier.connections and slack.is_connected)
    await slack.until(lambda: not chat.problem())
    slack.mention("Still there?")
    assert (await hear()).text == "Still there?"


async def test_a_revoked_app_token_shows_in_the_health(slack, connect):
    chat = await connect(ping_seconds=0.05)
    fault = slack.fail("apps.connections.open", error="token_revoked", times=1000)
    slack.break_connections()
    await slack.until(lambda: "token_revoked" in (chat.problem() or ""))
    fault.times = 0
    await slack.until(lambda: not chat.problem())


async def test_a_revoked_bot_token_shows_in_the_health_and_gives_up_no_report(slack, chat):
    place = Place(platform="slack", workspace=TEAM, channel=GENERAL)
    [part] = chat.render(Notice(text="Hello"))
    slack.fail("chat.postMessage", error="token_revoked")
    with pytest.raises(TryLater) as raised:
        await chat.post(place, part, "k")
    assert "SLACK_BOT_TOKEN" in chat.problem() and raised.value.seconds is None
    await chat.post(place, part, "k")
    assert chat.problem() is None


async def deliver(slack, body, headers):
    async with httpx.AsyncClient(trust_env=False) as client:
        return await client.post(slack.courier.request_url, content=body, headers=headers)


@over_http
async def test_slack_can_verify_the_address_once_the_bot_is_ready(slack, host, inbox):
    chat = host.new_chat()
    assert (await deliver(slack, CHALLENGE, signed_headers(CHALLENGE))).status_code == 503
    await chat.connect(inbox)
    assert (await deliver(slack, CHALLENGE, signed_headers(CHALLENGE))).json() == {"challenge": "abc"}
    await chat.close()


@over_http
async def test_only_a_fresh_signature_over_the_very_body_passes(slack, chat, caplog):
    for body, headers in [
        (CHALLENGE, {}),
        (CHALLENGE, signed_headers(CHALLENGE, secret="another")),
        (CHALLENGE, signed_headers(CHALLENGE, timestamp=int(time.time()) - 400)),
        (CHALLENGE, signed_headers(CHALLENGE, timestamp="soon")),
        (CHALLENGE + b" ", signed_headers(CHALLENGE)),
        (b"\xff{", signed_headers(CHALLENGE)),
    ]:
        assert (await deliver(slack, body, headers)).status_code == 401
    assert caplog.text.count("check SLACK_SIGNING_SECRET") == 1
