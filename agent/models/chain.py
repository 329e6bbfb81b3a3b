"""Models in fallback order, behind one `complete`."""

import asyncio
import os
from collections.abc import Sequence
from typing import Any

from agent.models.protocol import ContextOverflow, Message, NoModelLeft, Reply, ToolCall, ToolSpec, Usage


def _load() -> Any:
    os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True")
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    import litellm

    litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True
    return litellm


def _entry(message: Message) -> dict[str, Any]:
    entry: dict[str, Any] = {"role": message.role, "content": message.content or "(empty)"}
    if message.tool_call_id:
        entry["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        entry["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.tool_calls
        ]
    return entry


class ModelChain:
    def __init__(self, names: Sequence[str], *, concurrency: int = 16, timeout_seconds: float = 90) -> None:
        self.names = list(names)
        self._timeout = timeout_seconds

    def with_models(self, names: Sequence[str]) -> "ModelChain":
        return ModelChain(names, timeout_seconds=self._timeout)

    async def warm_up(self) -> None:
        await asyncio.to_thread(_load)

    async def complete(self, messages: Sequence[Message], tools: Sequence[ToolSpec] = ()) -> Reply:
        litellm = await asyncio.to_thread(_load)
        reasons = []
        for name in self.names:
            try:
                response = await litellm.acompletion(
                    model=name,
                    messages=[_entry(message) for message in messages],
                    tools=[{"type": "function", "function": tool.model_dump()} for tool in tools] or None,
                    timeout=self._timeout,
                    max_retries=0,
                )
            except litellm.ContextWindowExceededError:
                raise ContextOverflow from None
            except Exception as error:
                reasons.append(f"{name} failed ({type(error).__name__})")
                continue
            choice = response.choices[0]
            calls = [
                ToolCall(id=call.id, name=call.function.name, arguments=call.function.arguments)
                for call in choice.message.tool_calls or []
            ]
            return Reply(
                message=Message(
                    role="assistant", content=choice.message.content or "", tool_calls=calls, author=name
                ),
                usage=Usage(
                    model_calls=1,
                    input_tokens=response.usage.prompt_tokens,
                    output_tokens=response.usage.completion_tokens,
                    cost_usd=response._hidden_params.get("response_cost"),
                ),
                cut_off=choice.finish_reason == "length",
                fallback_reason="; ".join(reasons) or None,
            )
        raise NoModelLeft("; ".join(reasons))
