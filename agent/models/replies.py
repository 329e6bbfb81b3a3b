"""From litellm's response to a `Reply`."""

import re
from collections.abc import Sequence
from typing import Any

from agent.models import text_calls
from agent.models.faults import Fault
from agent.models.gateway import Traits
from agent.models.protocol import Message, Reply, ToolCall, ToolSpec, Usage

TAG = r"(?:think|thinking|thought)"
THOUGHT = re.compile(rf"(?<!`)<({TAG})>.*?</\1>|^\s*<{TAG}>.*", re.S | re.I)
# Some chat templates put the opening tag in the prompt, so that only the closing one is in the reply.
HEADLESS_THOUGHT = re.compile(rf"\A.*?(?<!`)</{TAG}>", re.S | re.I)
PAYLOAD = re.compile(r"\s*(<tool_call>|```|\[?\s*\{)")


def read_reply(response: Any, model: Traits, tools: Sequence[ToolSpec]) -> Reply:
    """Raises `Fault` if the provider withheld the answer."""
    if not response.choices or response.choices[0].finish_reason == "content_filter":
        raise Fault("refused", "declined to answer")
    choice = response.choices[0]
    return Reply(
        message=read_message(choice.message.model_dump(), model, tools),
        usage=_usage(response, model),
        cut_off=choice.finish_reason == "length",
        window_tokens=model.window_tokens,
    )


def read_message(written: dict[str, Any], model: Traits, tools: Sequence[ToolSpec]) -> Message:
    original = _tidied(written)
    text = original.get("content", "")
    if (content := without_thinking(text)) != text.strip():
        original["content"] = content or None
    calls = _native_calls(original.get("tool_calls", []))
    if tools and not calls:
        content, calls = text_calls.read_calls(content, tools)
    return Message(role="assistant", content=content, tool_calls=calls, author=model.name, original=original)


def without_thinking(text: str) -> str:
    """A tag within JSON or backticks is left alone: there the model is talking about the tag."""
    while not PAYLOAD.match(text):
        thought, headless = THOUGHT.search(text), HEADLESS_THOUGHT.match(text)
        found = thought if thought and (not headless or thought.start() < headless.end()) else headless
        if not found or PAYLOAD.search(text[: found.start()]):
            break
        text = text[: found.start()] + text[found.end() :]
    return text.strip()


def _native_calls(written: list[dict[str, Any]]) -> list[ToolCall]:
    calls: dict[str, ToolCall] = {}
    for call in written:
        # Some servers give every call the same id, or none.
        call_id = call.setdefault("id", "")
        call_id = call_id if call_id and call_id not in calls else text_calls.new_id()
        function = call.get("function", {})
        calls[call_id] = ToolCall(
            id=call_id, name=function.get("name", ""), arguments=function.get("arguments", "{}")
        )
    return list(calls.values())


def _tidied(value: Any, depth: int = 0) -> Any:
    """Without litellm's empty fields, which strict providers refuse, or text that cannot be stored."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, list):
        return [_tidied(item, depth) for item in value]
    if isinstance(value, dict):
        fields = {key: _tidied(item, depth + 1) for key, item in value.items() if item is not None}
        return {key: item for key, item in fields.items() if item or depth}
    return value


def _usage(response: Any, model: Traits) -> Usage:
    usage = getattr(response, "usage", None)
    details = getattr(usage, "prompt_tokens_details", None)
    return Usage(
        model_calls=1,
        input_tokens=getattr(usage, "prompt_tokens", 0) or 0,
        cached_tokens=getattr(details, "cached_tokens", 0) or 0,
        output_tokens=getattr(usage, "completion_tokens", 0) or 0,
        # litellm also says 0 where it has no price or no token counts.
        cost_usd=response._hidden_params.get("response_cost") or (0.0 if model.free else None),
    )
