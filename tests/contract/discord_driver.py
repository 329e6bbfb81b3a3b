"""The contract suite's people, on Discord."""

import re
from collections import defaultdict
from contextlib import asynccontextmanager

import discord
from simcord.backend.errors import BackendError
from simcord.backend.models import Overwrite
from simcord.builders import ChannelHandle
from simcord.enums import OverwriteType
from simcord.results import ResponseMessage

from adapters.discord.chat import DiscordChat
from adapters.discord.invite import PERMISSIONS
from tests.contract.driver import Said, Seen, Spot
from tests.contract.waiting import until
from tests.standins.discord_screen import on_screen
from tests.standins.discord_server import open_discord

SUPPRESS_EMBEDS, HAS_THREAD, LOADING = 1 << 2, 1 << 5, 1 << 7
FORBIDDEN = {"post": ["send_messages", "send_messages_in_threads"], "attach": ["attach_files"]}


class DiscordDriver:
    def __init__(self, server):
        self.server, self.backend = server, server.backend
        self.guild = server.world.create_guild("Harbour Trust")
        role = self.guild.create_role("Researchers")
        self.people = {
            name: self.guild.add_member(server.world.create_user(name, bot=name == "robot"), roles=roles)
            for name, roles in [("ann", [role]), ("bob", []), ("robot", [])]
        }
        self.workspace, self.role = str(self.guild.id), str(role.id)
        self.channel = Spot(str(self.guild.create_text_channel("general").id))
        self.other_channel = Spot(str(self.guild.create_text_channel("random").id))
        self.bot_role = self._grant_only_what_the_invite_asks_for()
        self.private_channel = Spot(str(self.guild.create_text_channel("board").id))
        self.overwrite(self.private_channel, self.guild.id, view_channel=False)
        for reader in (self.people["ann"].id, server.me):
            self.overwrite(self.private_channel, reader, view_channel=True)

    def _grant_only_what_the_invite_asks_for(self):
        roles = self.backend.guilds[self.guild.id].roles
        staff = self.guild.create_role(
            "Staff", permissions=discord.Permissions(roles[self.guild.id].permissions)
        )
        for person in self.people.values():
            self.backend.guilds[self.guild.id].members[person.id].role_ids.append(staff.id)
        reading = discord.Permissions(view_channel=True, read_message_history=True)
        roles[self.guild.id].permissions = reading.value  # so that the channels are public
        own = next(role for role in roles.values() if role.managed)
        own.permissions = sum(PERMISSIONS.values())
        return own

    def user_id(self, who):
        return str(self.people[who].id)

    def new_chat(self, roles=()):
        chat = DiscordChat(token=self.server.token)
        chat.seconds_between_pages = 0
        return chat

    async def dm(self, who):
        return Spot(str(self.people[who].user.dm_channel.id))

    async def thread_under(self, said):
        ann = self.people["ann"].id
        thread = self.backend.create_thread(int(said.spot.channel), "Talk", ann, message_id=int(said.id))
        self.stored(said).flags |= HAS_THREAD
        return Spot(said.spot.channel, str(thread.id))

    async def say(self, spot, text, *, by="ann", mention=False, to=None, files=None, reply_to=None):
        mentioned = [self.server.me] * mention + ([self.people[to].id] if to else [])
        message = self.backend.create_message(
            self.id_of(spot),
            self.people[by].id,
            " ".join([*(f"<@{number}>" for number in mentioned), text]).strip(),
            attachments=self.backend.store_attachments(self.id_of(spot), list((files or {}).items())),
            reference=reply_to and {"message_id": reply_to.id},
        )
        return Said(str(message.id), spot)

    async def fill(self, spot, texts, *, by="bob"):
        channel, author = self.id_of(spot), self.people[by].id
        messages = [self.backend.create_message(channel, author, text, broadcast=False) for text in texts]
        return [Said(str(message.id), spot) for message in messages]

    async def post_card(self, spot, title, fields):
        listed = [{"name": name, "value": value, "inline": False} for name, value in fields.items()]
        return self.post(spot, "robot", embeds=[{"type": "rich", "title": title, "fields": listed}])

    async def forward(self, said, spot, *, by="bob"):
        reference = {"type": 1, "channel_id": self.id_of(said.spot), "message_id": said.id}
        return self.post(spot, by, reference=reference)

    def post(self, spot, by, **fields):
        return Said(str(self.backend.create_message(self.id_of(spot), self.people[by].id, **fields).id), spot)

    def forum_post(self, title, text, forum=None):
        """Its first message has the post's own id."""
        forum, ann = forum or self.guild.create_forum_channel("help").id, self.people["ann"].id
        thread = self.backend.create_thread(forum, title, ann, broadcast=False)
        self.backend.announce_thread_create(thread)
        message = self.backend.prepare_message(thread.id, ann, text)
        message.id = thread.id
        self.backend.commit_message(message)
        return Said(str(thread.id), Spot(str(forum), str(thread.id)))

    def link_to(self, said):
        server = "@me" if self._is_direct(said.spot) else self.workspace
        return f"https://discord.com/channels/{server}/{self.id_of(said.spot)}/{said.id}"

    async def command(self, spot, text, *, by="ann", **options):
        switches, question = re.fullmatch(r"((?:(?:private|deep): )*)(.*)", text, re.DOTALL).groups()
        options |= dict.fromkeys(switches.replace(":", "").split(), True) | {"question": question}
        if self._is_direct(spot):
            return await self.people[by].user.slash("research", **options)
        return await self.people[by].slash(self._handle(spot), "research", **options)

    async def click(self, message, label, *, by="ann"):
        target = ResponseMessage(self.server.world, self.stored(message))
        if choice := _menu(self.stored(message)).get(label):
            return await self._actor(message.spot, by).select(target, [choice])
        return await self._actor(message.spot, by).click(target, label=label)

    async def rate(self, message, is_good, reason="", *, by="ann"):
        person, stored = self._actor(message.spot, by), self.stored(message)
        thumb = _thumbs(stored)["👍" if is_good else "👎"]
        result = await person.click(ResponseMessage(self.server.world, stored), custom_id=thumb)
        if reason:
            await until(lambda: result.modal)
            await person.submit_modal(result, {"reason": reason})

    async def fact_check(self, said, *, by="ann"):
        target = ResponseMessage(self.server.world, self.stored(said))
        await self.people[by].context_menu(self._handle(said.spot), "Fact-check", target)

    async def edit(self, said, text, *, mention=False):
        start = f"<@{self.server.me}> " if mention else re.match(r"(<@\d+> )?", self.stored(said).content)[0]
        self.backend.clock.advance(0.001)
        self.backend.edit_message(self.id_of(said.spot), int(said.id), {"content": start + text})

    async def deliver_again(self, said):
        self.backend.announce_message_create(self.stored(said))

    async def delete(self, message):
        self.backend.delete_message(self.id_of(message.spot), int(message.id))

    def fail_once(self, fault, containing):
        def spoil(request):
            if request.is_new_message and containing in request.body["content"]:
                self.server.spoilers.remove(spoil)
                if fault == "lost_reply":
                    self.server.dispatch(request)  # its nonce is not noted, as if minutes had passed
                status, code = {"rate_limit": (429, 0), "rejected_layout": (400, 50035)}.get(fault, (503, 0))
                raise BackendError(status, code, fault)

        self.server.spoilers.append(spoil)

    def lose_reply_to_upload(self):
        self.fail_once("lost_reply", "")

    def limit_files(self, most_bytes):
        self.server.max_file_bytes = most_bytes

    def set_role(self, who, has_it):
        change = self.backend.add_member_role if has_it else self.backend.remove_member_role
        change(self.guild.id, self.people[who].id, int(self.role))

    def remove(self, who):
        self.guild.remove_member(self.people[who])

    async def remove_bot(self, spot):
        self.overwrite(spot, self.server.me, view_channel=False)

    async def forbid(self, permission):
        denied = dict.fromkeys(FORBIDDEN.get(permission, [permission]), False)
        self.overwrite(self.channel, self.server.me, **denied)

    def overwrite(self, spot, target, **permissions):
        allowed, denied = discord.PermissionOverwrite(**permissions).pair()
        is_role = target in self.backend.guilds[self.guild.id].roles
        kind = OverwriteType.ROLE if is_role else OverwriteType.MEMBER
        overwrite = Overwrite(target, kind, allow=allowed.value, deny=denied.value)
        self.backend.set_overwrite(int(spot.channel), overwrite)

    def seen(self):
        versions = defaultdict(list)
        for name, payload in self.server.events:
            if name in ("MESSAGE_CREATE", "MESSAGE_UPDATE") and not payload["flags"] & LOADING:
                versions[int(payload["id"])].append(payload["content"])
        messages = (message for channel in self.backend.messages.values() for message in channel.values())
        own = (each for each in messages if each.author_id == self.server.me and each.system_metadata is None)
        shown = sorted((each for each in own if not each.flags & LOADING), key=lambda each: each.id)
        return [self._seen(message, versions[message.id][:-1]) for message in shown]

    def _seen(self, message, earlier):
        channel, screen = self.backend.get_channel(message.channel_id), on_screen(message.content)
        readers = [name for name, person in self.people.items() if person.id in channel.recipient_ids]
        if message.is_ephemeral:
            readers = [name for name, person in self.people.items() if message.visible_to(person.id)]
        return Seen(
            id=str(message.id),
            spot=Spot(str(channel.parent_id), str(channel.id))
            if channel.is_thread
            else Spot(str(channel.id)),
            text=screen.text,
            links=screen.links,
            buttons=[button["label"] for button in _buttons(message) if button.get("label")],
            menu=list(_menu(message)),
            alt_text="".join(file["description"] or "" for file in message.attachments),
            files={file["filename"]: self.backend.cdn.get(file["url"]) for file in message.attachments},
            earlier_texts=[on_screen(content).text for content in earlier],
            only_for=readers[0] if readers else None,
            pings=bool(screen.mentions or message.ping_user_ids) or message.allowed_mentions.everyone,
            previews=bool(screen.links) and not message.flags & SUPPRESS_EMBEDS,
            has_thumbs=set(_thumbs(message)) == {"👍", "👎"},
            reply_to=_question_of(message, screen),
        )

    def id_of(self, spot):
        return int(spot.thread or spot.channel)

    def stored(self, message):
        return self.backend.get_message(self.id_of(message.spot), int(message.id))

    def _actor(self, spot, who):
        return self.people[who].user if self._is_direct(spot) else self.people[who]

    def _handle(self, spot):
        return ChannelHandle(self.server.world, self.guild, self.backend.get_channel(self.id_of(spot)))

    def _is_direct(self, spot):
        return self.backend.get_channel(self.id_of(spot)).guild_id is None


def _buttons(message):
    return [button for row in message.components for button in row["components"]]


def _menu(message):
    return {
        option["label"]: option["value"] for each in _buttons(message) for option in each.get("options", [])
    }


def _thumbs(message):
    return {each["emoji"]["name"]: each["custom_id"] for each in _buttons(message) if each.get("emoji")}


def _question_of(message, screen):
    if message.reference:
        return message.reference["message_id"]
    return screen.links[0].rpartition("/")[2] if re.match(r"For .* · question\n", screen.text) else ""


@asynccontextmanager
async def open_driver():
    async with open_discord() as server:
        yield DiscordDriver(server)
