"""Models in fallback order behind one `complete`: which by default, how each is spoken to, which rests."""

import asyncio
import copy
import logging
import math
import time
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from agent.errors import InputError
from agent.models import gateway
from agent.models.faults import Fault, diagnose, failed_generation
from agent.models.messages import Entry, native_history, read_message, read_reply, text_history
from agent.models.protocol import ContextOverflow, Message, Model, NoModelLeft, Reply, ToolSpec, Usage

# In fallback order. Each is its provider's current mid-priced model with tool calling.
DEFAULT_MODELS = {
    "ANTHROPIC_API_KEY": "anthropic/claude-sonnet-5-5",
    "OPENAI_API_KEY": "openai/gpt-6.1-terra",
    "GEMINI_API_KEY": "gemini/gemini-flash-latest",
    "GROQ_API_KEY": "groq/openai/gpt-oss-120b",
    "OPENROUTER_API_KEY": "openrouter/deepseek/deepseek-v4-flash",
    "DEEPSEEK_API_KEY": "deepseek/deepseek-flash",
    "MISTRAL_API_KEY": "mistral/mistral-large-latest",
    "OLLAMA_API_BASE": "ollama_chat/gpt-oss:20b",
}
# Flash's free tier allows few requests a day, and Flash-Lite has an allowance of its own.
SPARE_MODELS = {"GEMINI_API_KEY": "gemini/gemini-flash-lite-latest"}


def default_models(variables: Container[str]) -> list[str]:
    """The models of each provider whose variable is among those that are set."""
    listed = [*DEFAULT_MODELS.items(), *SPARE_MODELS.items()]
    return [model for variable, model in listed if variable in variables]


# Seconds until a model gets its place in the chain back, and until it may be tried as a last resort.
RESTS: dict[str, tuple[float, float]] = {"passing": (30, 0.5), "slow": (300, 60), "lasting": (600, 60)}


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
                if fault.kind == "other_api" and (reply := await self._try_responses_api(messages, tools)):
                    return reply
                if fault.kind not in ("no_tools", "other_api"):
                    raise
            self._calling = "text"
        return await self._send(text_history(messages, tools), tools, native=False)

    async def _try_responses_api(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec]
    ) -> Reply | None:
        """None if the gateway does not pass that API on."""
        self.traits = replace(self.traits, needs_responses_api=True)
        try:
            return await self._offer(messages, tools, in_text=False)
        except Fault as fault:
            if fault.kind in ("passing", "slow", "overflow"):
                raise
        self.traits = replace(self.traits, needs_responses_api=False)
        return None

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
        traits = self.traits
        while True:
            try:
                return await self._call(traits, copy.deepcopy(history), offered, tools)
            except Fault as fault:
                if fault.kind == "no_stream" and traits.streams:
                    self.traits = traits = replace(traits, streams=False)
                elif fault.kind == "output_limit":
                    self.traits = traits = replace(traits, output_tokens=None)
                elif fault.kind == "too_large" and traits.output_tokens:  # the allowance may count the limit
                    traits = replace(traits, output_tokens=None)
                else:
                    raise

    async def _call(
        self, traits: gateway.Traits, history: list[Entry], offered: list[Entry], tools: Sequence[ToolSpec]
    ) -> Reply:
        try:
            response = await gateway.send(traits, history, offered, self._timeout_seconds)
        except TimeoutError:
            reason = f"was silent for {self._timeout_seconds:g} s (raise FOOTNOTE_MODEL_TIMEOUT_SECONDS)"
            raise Fault("slow", reason) from None
        except Exception as error:
            if (attempt := failed_generation(error)) is None:
                raise diagnose(error, traits) from None
            message = read_message({"role": "assistant", "content": attempt}, self.traits, tools)
            return Reply(message=message, window_tokens=self.traits.window_tokens)
        return read_reply(response, self.traits, tools)


log = logging.getLogger(__name__)

MAX_TRIES = 3  # of one model, for one reply


class ModelChain:
    """A `Model` over litellm. Share one among all jobs, so that each knows what the others have met."""

    def __init__(
        self,
        names: Sequence[str],
        *,
        concurrency: int = 16,
        timeout_seconds: float = 90,
        wait_seconds: float = 8,
    ) -> None:
        """`concurrency` is per provider. `timeout_seconds` is the longest silence within a call.

        `wait_seconds` is how long to wait when no other model is left.
        """
        self.names = list(dict.fromkeys(names))
        self._timeout_seconds = timeout_seconds
        self._wait_seconds = wait_seconds
        self._passed_over: Mapping[str, str] = {}
        self._endpoints: dict[str, Endpoint] = {}
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(concurrency))

    def with_models(self, names: Sequence[str]) -> "ModelChain":
        """Another order of models, which shares this one's rests and concurrency limits."""
        chain = copy.copy(self)
        chain.names = list(dict.fromkeys(names))
        return chain

    def without(self, reasons: Mapping[str, str]) -> "ModelChain":
        """This chain, but for the models that a run has given up on; by their names, why."""
        chain = copy.copy(self)
        chain._passed_over = reasons
        return chain

    async def seeing(self) -> "ModelChain | None":
        """Those of its models that are known to take images."""
        names = [each.traits.name for each in await self._candidates({}) if each.traits.sees]
        return self.with_models(names) if names else None

    async def warm_up(self) -> None:
        """Loads litellm. Raises `InputError` for a name that has no provider."""
        for name in self.names:
            await self._endpoint(name)

    async def complete(self, messages: Sequence[Message], tools: Sequence[ToolSpec] = ()) -> Reply:
        faults: dict[str, Fault] = {}
        candidates = await self._candidates(faults)
        tries: Counter[Endpoint] = Counter()
        patience, wasted = self._wait_seconds, Usage()
        while candidates:
            endpoint, wait = _next_up(candidates)
            if wait > patience:
                break
            if wait > 0:
                patience -= wait
                await asyncio.sleep(wait)
                continue  # another job may have learnt more meanwhile
            name = endpoint.traits.name
            try:
                reply = await endpoint.complete(messages, tools)
            except Fault as fault:
                log.info("%s %s", name, fault.reason)
                if fault.kind == "overflow":
                    raise ContextOverflow(fault.reason, name) from None
                faults[name] = fault
                tries[endpoint] += 1
                if fault.kind != "passing" or tries[endpoint] == MAX_TRIES:
                    candidates.remove(endpoint)
            else:
                reply.usage += wasted
                if not (tools or reply.message.content) and len(candidates) > 1:
                    # With tools, the loop asks again, and knows when to give up.
                    faults[name], wasted = Fault("refused", "gave an empty reply"), reply.usage
                    candidates.remove(endpoint)
                    continue
                reply.fallback_reason = self._explain(self.names[: self.names.index(name)], faults) or None
                return reply
        too_large = any(fault.kind == "too_large" for fault in faults.values())
        reasons = self._explain(self.names, faults) or "no model is configured"
        raise ContextOverflow(reasons) if too_large else NoModelLeft(reasons)

    async def _candidates(self, faults: dict[str, Fault]) -> list[Endpoint]:
        candidates = []
        for name in self.names:
            if name in self._passed_over:
                faults[name] = Fault("refused", self._passed_over[name])
                continue
            try:
                candidates.append(await self._endpoint(name))
            except InputError:
                faults[name] = Fault("lasting", "names no known provider (write it as provider/model)")
        return candidates

    async def _endpoint(self, name: str) -> Endpoint:
        if name not in self._endpoints:
            traits = await gateway.describe(name)
            endpoint = Endpoint(traits, self._slots[traits.provider], self._timeout_seconds)
            self._endpoints.setdefault(name, endpoint)
        return self._endpoints[name]

    def _explain(self, names: Sequence[str], faults: dict[str, Fault]) -> str:
        return "; ".join(
            f"{name} {faults[name].reason if name in faults else self._endpoints[name].why_resting()}"
            for name in names
        )


def limited_to(names: Sequence[str], model: Model | None) -> Model | None:
    """Those of its models that are named, in the order of the names."""
    if not isinstance(model, ModelChain):
        return None
    kept = [name for name in names if name in model.names]
    return model.with_models(kept) if kept else None


def _next_up(candidates: list[Endpoint]) -> tuple[Endpoint, float]:
    """The first model that is not resting, or else the one that may be tried soonest; and the wait for it."""
    now = time.monotonic()
    rested = next((endpoint for endpoint in candidates if endpoint.rests_until <= now), None)
    endpoint = rested or min(candidates, key=lambda endpoint: endpoint.barred_until)
    return endpoint, endpoint.barred_until - now
