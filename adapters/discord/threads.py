"""Where an answer goes."""

from contextlib import suppress

import discord

from adapters.chat import Incoming, Place
from adapters.discord import errors, render, sending, translate
from adapters.discord.listener import MENTION_ME, Listener
from adapters.discord.render import Post


async def open_thread(client: Listener, incoming: Incoming, title: str, private: bool) -> Place:
    if private and incoming.kind != "direct":
        return await _open_direct(client, incoming, title)
    starter = await _starter(client, incoming, title)
    channel = client.get_channel(int(incoming.place.channel))
    if (
        incoming.place.thread
        or not isinstance(channel, discord.TextChannel)
        or not _may_start_thread(channel)
    ):
        return incoming.place
    try:
        thread = await channel.get_partial_message(starter).create_thread(name=render.thread_name(title))
    except discord.HTTPException as error:
        if error.status == 429 or error.status >= 500:
            raise
        if error.code != errors.THREAD_EXISTS:
            return incoming.place  # the channel itself will do
    else:
        await _welcome(client, thread, incoming)
    return incoming.place.model_copy(update={"thread": str(starter)})  # a thread has the id of its message


def _may_start_thread(channel: discord.TextChannel) -> bool:
    allowed = channel.permissions_for(channel.guild.me)
    return allowed.create_public_threads and allowed.send_messages_in_threads


async def _starter(client: Listener, incoming: Incoming, title: str) -> int:
    """The id of the message that shows what was asked."""
    if incoming.kind == "command":
        return await _echo(client, incoming.place, incoming, title)
    return int(incoming.reply_token or incoming.id)


async def _echo(client: Listener, place: Place, incoming: Incoming, title: str) -> int:
    channel, key = sending.channel_at(client, place), f"echo:{incoming.id}"
    is_fresh = client.exchanges.get(incoming) is not None  # else an earlier try may have outlived its nonce
    earlier = None if is_fresh else await sending.find(channel, client.me, key)
    return (earlier or await sending.send(channel, render.echo(incoming.person.name, title), key)).id


async def _welcome(client: Listener, thread: discord.Thread, incoming: Incoming) -> None:
    if incoming.kind != "mention":  # Discord tells only a thread's members of its messages
        with suppress(discord.HTTPException):
            await thread.add_user(discord.Object(incoming.person.id))
    if not client.intents.message_content:
        await client.remark(translate.place_in_server(thread.guild.id, thread), MENTION_ME, incoming.id)


async def _open_direct(client: Listener, incoming: Incoming, title: str) -> Place:
    user = await client.fetch_user(int(incoming.person.id))
    channel = await client.create_dm(user)
    place = translate.direct_place(channel.id, await client.as_member(user))
    await _echo(client, place, incoming, title)  # fails now, not after the research, if DMs are closed
    exchange = client.exchanges.get(incoming)
    if exchange and place.channel != incoming.place.channel:
        await exchange.reply(Post(content="I will answer by direct message."))
    return place
