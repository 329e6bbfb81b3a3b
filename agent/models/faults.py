"""What a provider's error means, and how to say so without a secret."""

import json
import os
import re
from dataclasses import dataclass
from typing import Literal

from agent.models.gateway import NoStream, Traits
from agent.retries import retry_after

Kind = Literal[
    "passing",  # a rate limit or an outage: worth a short wait
    "slow",
    "lasting",  # somebody has to fix it
    "refused",  # this request only
    "too_large",  # for the account's allowance, not for the model
    "overflow",
    "no_tools",
    "history",  # the provider objects to the form of earlier turns
    "no_stream",
    "output_limit",  # it objects to the one that was sent
    "other_api",  # it takes tools only through the Responses API
]

# litellm's exception classes differ by provider for the same fault, so the status and the words decide.
OVERFLOW = re.compile(
    r"ContextWindowExceeded|context[ _](length|window|size)|prompt is too long|reduce the length of the", re.I
)
TOO_LARGE = re.compile(r"request too large", re.I)
NO_QUOTA = re.compile(r"insufficient[ _](quota|balance|credits)|credit balance|PerDay|usage limits", re.I)
NO_TOOLS = re.compile(
    r"(not|n't) support\W+(parameters\W+)?(tool|function)|support tool use|enable-auto-tool-choice|--jinja"
    r"|(tool|function)[\w ]{0,12}\W{0,3}(is |are )?(not |un)(supported|enabled|allowed)"
    r"|(unsupported|unknown|unrecognized) (parameter|field|request argument supplied)\W+tools",
    re.I,
)
BAD_HISTORY = re.compile(
    r"thought.signature|signature.{1,12}thinking|(encrypted|reasoning).content"
    r"|thinking.{1,60}cannot be modified|Expected .thinking|Items are not persisted"
    r"|unexpected role|must alternate",
    re.I,
)
NO_STREAM = re.compile(
    r"stream_options|to stream this|(not support|unsupported)[\w\s:]{0,12}\W{1,3}stream"
    r"|stream(ing)?\W{1,3}(is |does )?(not |un)support",
    re.I,
)
OUTPUT_LIMIT = re.compile(r"max_?(completion_?|output_?|new_)?tokens|in the completion", re.I)
# Groq's, Ollama's and llama.cpp's words for what their model wrote.
BAD_CALL = re.compile(
    r"tool_use_failed|output_parse_failed|failed_generation|tool call validation failed"
    r"|(error parsing|failed to parse) (tool call|input at pos)",
    re.I,
)
FAILED_GENERATION = re.compile(r'"failed_generation": ?("(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*")')
UNREACHABLE = re.compile(r"Connection error|Cannot connect|ConnectError|disconnected", re.I)
STATED_DELAY = re.compile(r"(?:retryDelay\W+|(?:try again|retry) in )((?:\d+(?:\.\d+)?(?:ms|h|m|s))+)")
UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
LONGEST_DELAY = 86_400
SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL")
SECRET_SHAPE = re.compile(r"\w+://\S+|Bearer \S+|\b(?:sk-|gsk_|AIza|org[-_])\S+|(?=[\w-]*\d)[\w-]{32,}")


@dataclass
class Fault(Exception):
    kind: Kind
    reason: str  # follows the model's name in a sentence that anyone in the chat may see
    retry_after: float | None = None


def diagnose(error: Exception, model: Traits) -> Fault:
    text, status = str(error), getattr(error, "status_code", None) or 500
    delay = _header_delay(error) or _stated_delay(text)
    if isinstance(error, NoStream) or (model.streams and NO_STREAM.search(text)):
        return Fault("no_stream", "cannot stream")
    if model.output_tokens and status in (400, 402, 422) and OUTPUT_LIMIT.search(text):
        return Fault("output_limit", "refused the output limit")
    if status == 400 and "/v1/responses" in text and "chat/completions" in text:
        return Fault("other_api", "takes this request only through the Responses API")
    if status == 401 or (model.missing_key and re.search(r"api.key|credentials", text, re.I)):
        return Fault("lasting", _key_advice(model))
    if status == 413 or TOO_LARGE.search(text):
        return Fault("too_large", "takes no request this large on this account")
    # Gemini words a per-minute limit as OpenAI words an empty account, but says when to come back.
    if status == 402 or NO_QUOTA.search(text) or ("current quota" in text and delay is None):
        return Fault("lasting", "has used up its quota or credit", delay)
    if status == 429:
        return Fault("passing", "is rate-limited", delay)
    if OVERFLOW.search(text):
        return Fault("overflow", f"has too small a context window ({_window_advice(model)})")
    if NO_TOOLS.search(text):
        return Fault("no_tools", "cannot call tools")
    if status in (408, 409) or status >= 498:
        trouble = "could not be reached" if UNREACHABLE.search(text) else f"is unavailable (HTTP {status})"
        return Fault("passing", trouble, delay)
    return _refusal(status, text)


def _refusal(status: int, text: str) -> Fault:
    if status == 404:
        return Fault("lasting", "is not known to its provider (check the model's name and the base URL)")
    if status == 403:
        return Fault("refused", "may not be used with this API key or for this request (HTTP 403)")
    kind: Kind = "history" if BAD_HISTORY.search(text) else "refused"
    return Fault(kind, f"refused the request ({_own_words(text)})")


def _window_advice(model: Traits) -> str:
    advice = "name a model with a larger one in FOOTNOTE_MODELS"
    if model.window_tokens:
        return advice
    return f"raise llama.cpp's --ctx-size or vLLM's --max-model-len, or {advice}"


def _key_advice(model: Traits) -> str:
    if model.missing_key:
        return f"has no API key (set {model.missing_key})"
    variable = f"{model.provider.upper()}_API_KEY"
    return f"rejected the API key (check {variable if variable in os.environ else 'its credentials'})"


def _own_words(text: str) -> str:
    """The provider's message, without litellm's wrapping and without anything that might be a secret."""
    for name, value in os.environ.items():
        if len(value) >= 6 and SECRET_NAME.search(name):
            text = text.replace(value, "…")
    inner = re.search(r'"(?:message|error)": ?"((?:[^"\\]|\\.)+)"', text)
    words = inner[1] if inner else re.sub(r"^(\S*(Error|Exception)\s*[:-]\s*)+", "", text)
    return " ".join(SECRET_SHAPE.sub("…", words).split())[:160].rstrip(".") or "no reason given"


def _header_delay(error: Exception) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or {}
    seconds = retry_after(headers.get("retry-after"))
    return min(seconds, LONGEST_DELAY) if seconds else None


def _stated_delay(text: str) -> float | None:
    """Gemini's `"retryDelay": "37s"`, or "try again in 1m2.5s"."""
    stated = STATED_DELAY.search(text)
    parts = re.findall(r"([\d.]+)([a-z]+)", stated[1]) if stated else []
    return min(sum(float(amount) * UNIT_SECONDS[unit] for amount, unit in parts), LONGEST_DELAY) or None


def failed_generation(error: BaseException | None) -> str | None:
    """What the model wrote, if the error is about its malformed tool call; "" if the error omits that."""
    texts = []
    while error is not None:
        texts += [str(error), json.dumps(getattr(error, "body", None), default=str)]
        error = error.__context__
    if found := FAILED_GENERATION.search(text := "\n".join(texts)):
        return str(json.loads(found[1], strict=False))
    return "" if BAD_CALL.search(text) else None
