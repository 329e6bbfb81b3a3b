"""The contract suite's people and eyes on Slack, over Socket Mode or HTTP."""

from contextlib import asynccontextmanager

from tests.contract.driver import Said, Seen, Spot
from tests.standins.slack import Slack
from tests.standins.slack_host import open_host
from tests.standins.slack_people import typed
from tests.standins.slack_workspace import (
    ANN,
    BOB,
    BOT,
    GENERAL,
    GROUP,
    OUTSIDER,
    PRIVATE,
    RANDOM,
    ROBOT,
    TEAM,
)

USERS = {"ann": ANN, "bob": BOB, "robot": ROBOT, "olga": OUTSIDER}
NAMES = {user: who for who, user in USERS.items()}
FAULTS = {
    "rate_limit": {"status": 429},
    "outage": {},
    "lost_reply": {"takes_effect": True},
    "rejected_layout": {"error": "invalid_blocks", "needs": "blocks"},
}
METHODS = {
    "post": ["chat.postMessage", "files.completeUploadExternal"],
    "attach": ["files.completeUploadExternal"],
}


@asynccontextmanager
async def open_driver(mode, speed=20):
    with Slack(speed) as slack:
        slack.workspace.scopes.add("usergroups:read")
        async with open_host(slack, mode) as host:
            yield SlackDriver(slack, host)


class SlackDriver:
    workspace = TEAM
    channel = Spot(GENERAL)
    other_channel = Spot(RANDOM)
    private_channel = Spot(PRIVATE)
    role = GROUP

    def __init__(self, slack, host):
        self.slack = slack
        self._host = host
        self._links = {}  # of deleted messages

    def user_id(self, who):
        return USERS[who]

    def new_chat(self, roles=()):
        return self._host.new_chat(roles=roles)

    async def dm(self, who):
        return Spot(self.slack.workspace.dm(USERS[who]))

    async def thread_under(self, said):
        return Spot(said.spot.channel, said.id)

    async def say(self, spot, text, *, by="ann", mention=False, to=None, files=None):
        mentions = [f"<@{user}>" for user in (mention and BOT, USERS.get(to)) if user]
        markup = " ".join([*mentions, typed(text)])
        message = self.slack.say(
            markup, channel=spot.channel, thread=spot.thread, user=USERS[by], files=files
        )
        await self.slack.settled()
        return Said(message.ts, spot)

    async def fill(self, spot, texts, *, by="bob"):
        add = self.slack.workspace.add
        return [Said(add(spot.channel, USERS[by], text=typed(t), thread=spot.thread).ts, spot) for t in texts]

    async def post_card(self, spot, title, fields):
        rows = [{"title": name, "value": typed(value)} for name, value in fields.items()]
        return await self._attach(spot, ROBOT, {"title": title, "fields": rows, "fallback": title})

    async def forward(self, said, spot, *, by="bob"):
        return await self._attach(spot, USERS[by], self.slack.shared(self._message(said)))

    async def _attach(self, spot, user, card):
        message = self.slack.say("", channel=spot.channel, thread=spot.thread, user=user, attachments=[card])
        await self.slack.settled()
        return Said(message.ts, spot)

    def link_to(self, said):
        return self._links.get(said.id) or self.slack.workspace.permalink(self._message(said))

    async def rate(self, message, is_good, reason="", *, by="ann"):
        self.slack.workspace.forms.pop(USERS[by], None)
        self.slack.rate(self._message(message), is_good, user=USERS[by])
        await self.slack.settled()
        if reason:
            await self.slack.until(lambda: USERS[by] in self.slack.workspace.forms)
            self.slack.submit_form(reason, user=USERS[by])
            await self.slack.settled()

    async def command(self, spot, text, *, by="ann"):
        self.slack.command(text, channel=spot.channel, user=USERS[by])
        await self.slack.settled()

    async def click(self, message, label, *, by="ann"):
        self.slack.click(self._message(message), label, user=USERS[by])
        await self.slack.settled()

    async def fact_check(self, said, *, by="ann"):
        self.slack.fact_check(self._message(said), user=USERS[by])
        await self.slack.settled()

    async def edit(self, said, text, *, mention=False):
        message, bot = self._message(said), f"<@{BOT}> "
        self.slack.edit(message, bot * (mention or message.text.startswith(bot)) + typed(text))
        await self.slack.settled()

    async def deliver_again(self, said):
        self.slack.deliver_again(self._message(said))
        await self.slack.settled()

    async def delete(self, message):
        self._links[message.id] = self.link_to(message)
        self.slack.delete(self._message(message))
        if isinstance(message, Said):
            await self.slack.settled()

    def fail_once(self, fault, containing):
        self.slack.fail("chat.postMessage", containing=containing, **FAULTS[fault])

    def lose_reply_to_upload(self):
        self.slack.api.share_seconds = 10 / self.slack.api.speed
        self.slack.fail("files.completeUploadExternal", takes_effect=True)

    def limit_files(self, most_bytes):
        self.slack.api.max_file_bytes = most_bytes

    def set_role(self, who, has_it):
        others = [user for user in self.slack.workspace.groups[GROUP] if user != USERS[who]]
        self.slack.workspace.groups[GROUP] = others + [USERS[who]] * has_it

    async def remove_bot(self, spot):
        self.slack.change_channel(spot.channel, joined=False)
        await self.slack.settled()

    def remove(self, who):
        self.slack.workspace.people[USERS[who]]["deleted"] = True

    async def forbid(self, permission):
        self.slack.workspace.channels[GENERAL].refuses |= dict.fromkeys(
            METHODS[permission], "restricted_action"
        )

    def seen(self):
        return list(map(self._seen, self.slack.posts()))

    def _seen(self, message):
        view = message.view
        reader = message.only_for or self.slack.workspace.channels[message.channel].person
        return Seen(
            id=message.ts,
            spot=Spot(message.channel, message.thread),
            text=view.text,
            links=view.links,
            buttons=list(view.buttons),
            menu=list(view.menu),
            alt_text="".join(file.alt_text for file in message.files),
            files={file.name: file.content for file in message.files},
            earlier_texts=list(message.earlier),
            only_for=NAMES.get(reader),
            pings=view.pings,
            previews=message.previews,
            has_thumbs=bool(view.thumbs),
            reply_to=self._replied_to(view),
        )

    def _replied_to(self, view):
        if not (view.text.startswith("In reply to ") and view.links):
            return ""
        digits = view.links[0].partition("?")[0].rpartition("/p")[2]
        return f"{digits[:-6]}.{digits[-6:]}"

    def _message(self, known):
        return next(message for message in self.slack.workspace.messages if message.ts == known.id)
