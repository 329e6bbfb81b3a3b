"""One model: how it has to be spoken to, and whether it is resting."""

import asyncio
import math
import time
from collections.abc import Sequence

from agent.models import gateway
from agent.models.faults import Fault, diagnose, failed_generation
from agent.models.history import Entry, native_history, text_history
from agent.models.protocol import Message, Reply, ToolSpec
from agent.models.replies import read_message, read_reply

# Seconds until a model gets its place in the chain back, and until it may be tried as a last resort.
RESTS: dict[str, tuple[float, float]] = {"passing": (30, 0.5), "slow": (30, 0), "lasting": (600, 60)}


class Endpoint:
    def __init__(self, traits: gateway.Traits, slots: asyncio.Semaphore, timeout_seconds: float) -> None:
        self.traits = traits
        self.rests_until = -math.inf
        self.barred_until = -math.inf
        self._fault: Fault | None = None
        self._slots = slots
        self._timeout_seconds = timeout_seconds
        self._calling = {True: "native", False: "text", None: "untried"}[traits.calls_tools]

    def why_resting(self) -> str:
        assert self._fault is not None
        return self._fault.reason

    async def complete(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> Reply:
        """Raises `Fault`, and rests the model if other jobs would meet the same."""
        known = self._fault
        async with self._slots:
            if self._fault and self._fault is not known:  # it failed for others while this call queued
                raise self._fault.with_traceback(None)
            started = time.monotonic()
            try:
                reply = await self._adapt(messages, tools)
            except Fault as fault:
                self._rest(fault)
                raise
        if self._fault is known and started >= self.barred_until:
            self.rests_until = -math.inf
        return reply

    def _rest(self, fault: Fault) -> None:
        if fault.kind not in RESTS:
            return
        rest, bar = RESTS[fault.kind]
        if fault.retry_after:
            bar = max(bar, fault.retry_after)
            rest = max(rest, bar) if fault.kind == "lasting" else bar
        self._fault = fault
        self.barred_until = max(self.barred_until, time.monotonic() + bar)
        self.rests_until = max(self.barred_until, time.monotonic() + rest)

    async def _adapt(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> Reply:
        """Some things about a model show only in its provider's complaint."""
        if tools and self._calling != "text":
            try:
                return await self._offer(messages, tools, in_text=self._calling == "both")
            except Fault as fault:
                if fault.kind == "history":  # as text, it has no structure to object to
                    return await self._offer(messages, tools, in_text=True)
                if fault.kind != "no_tools":
                    raise
            self._calling = "text"
        return await self._send(text_history(messages, tools), tools, native=False)

    async def _offer(self, messages: Sequence[Message], tools: Sequence[ToolSpec], *, in_text: bool) -> Reply:
        history = text_history(messages, tools) if in_text else native_history(messages, self.traits.name)
        reply = await self._send(history, tools, native=True)
        if "tool_calls" in (reply.message.original or {}):
            self._calling = "native"
        elif self._calling == "untried":
            self._calling = "both"  # some servers take the tools, and never show them to the model
        return reply

    async def _send(self, history: list[Entry], tools: Sequence[ToolSpec], *, native: bool) -> Reply:
        offered = [{"type": "function", "function": tool.model_dump()} for tool in tools if native]
        try:
            async with asyncio.timeout(self._timeout_seconds):
                response = await gateway.send(self.traits, history, offered)
        except TimeoutError:
            raise Fault("slow", f"did not answer within {self._timeout_seconds:g} s") from None
        except Exception as error:
            if (attempt := failed_generation(error)) is None:
                raise diagnose(error, self.traits) from None
            message = read_message({"role": "assistant", "content": attempt}, self.traits, tools)
            return Reply(message=message, window_tokens=self.traits.window_tokens)
        return read_reply(response, self.traits, tools)
