"""`footnote verify --batch`: claims that come with their evidence, one result for each."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agent.errors import InputError
from agent.question import File
from agent.reading.charset import decode
from agent.reading.document import Passage
from agent.report.checks.checker import Claim, Judgement
from agent.report.markdown import escape
from agent.report.wording import VERDICTS
from bot.research import open_loop
from bot.settings import load_settings

CLAIMS_PER_CALL = 20
_NO_ENTRY = ("#", "//", "```")  # a result for a comment would shift all those after it
_EXAMPLE = '{"claim": "...", "evidence": "..."}'


async def check_batch(path: Path, *, use_model: bool, as_json: bool) -> int:
    """Prints one line a claim, in order, and gives the exit status."""
    content = sys.stdin.buffer.read() if str(path) == "-" else File.at(path).content
    entries = list(_entries(decode(content)))
    if not entries:
        raise InputError(f"{path} has no claims: give one {_EXAMPLE} a line.")
    settings = load_settings()
    settings.corpus = []  # nothing is searched
    async with open_loop(settings) as loop:
        for start in range(0, len(entries), CLAIMS_PER_CALL):
            chunk = entries[start : start + CLAIMS_PER_CALL]
            claims = [entry for entry in chunk if isinstance(entry, Claim)]
            judgements, _ = await loop.checker.check(claims, ask_model=use_model)
            for entry in chunk:
                if isinstance(entry, Claim):
                    print(_result(entry, judgements.pop(0), as_json), flush=True)
                else:
                    print(entry, file=sys.stderr)
                    print(_failure(entry, as_json), flush=True)
    return 0 if any(isinstance(entry, Claim) for entry in entries) else 2


def _entries(text: str) -> Iterator[Claim | str]:
    """Each claim, or what is wrong with it."""
    with suppress(ValueError, RecursionError):  # an array, or one object over several lines
        whole = json.loads(text, strict=False)
        records = whole if isinstance(whole, list) else [whole]
        yield from (_claim(record, f"Entry {number}") for number, record in enumerate(records, 1))
        return
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip().lstrip("\ufeff").removesuffix(",")
        if line and not line.startswith(_NO_ENTRY):
            try:
                yield _claim(json.loads(line, strict=False), f"Line {number}")
            except (ValueError, RecursionError):
                yield f"Line {number} is not valid JSON: write it as {_EXAMPLE}."


def _claim(record: object, place: str) -> Claim | str:
    if not isinstance(record, dict):
        return f"{place} is not a JSON object: write it as {_EXAMPLE}."
    fields = {name.strip().lower(): value for name, value in record.items()}
    claim, evidence = fields.get("claim"), fields.get("evidence")
    if not isinstance(claim, str) or not claim.strip():
        return f'{place} has no text under "claim": write it as {_EXAMPLE}.'
    passages = evidence if isinstance(evidence, list) else [evidence]
    if not all(isinstance(passage, str) for passage in passages):
        return f'{place} has no text under "evidence": give a string, or a list of strings.'
    given = [Passage(text=_encodable(str(text))) for text in passages]
    return Claim(text=_encodable(claim), evidence=given, fact_check=True)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _result(claim: Claim, judgement: Judgement, as_json: bool) -> str:
    verdict, reason = judgement.verdict, judgement.reason
    quote = "" if verdict == "not_found" else next(iter(judgement.quotes.values()), "")
    if as_json:
        return json.dumps(
            {"supported": verdict == "supported", "verdict": verdict, "quote": quote, "reason": reason}
        )
    shown = [claim.text, "—", "" if verdict == "supported" else reason, f"“{quote}”" if quote else ""]
    return f"{VERDICTS[verdict]}: {escape(' '.join(shown))}"


def _failure(problem: str, as_json: bool) -> str:
    if as_json:
        return json.dumps({"supported": False, "verdict": "not_found", "quote": "", "error": problem})
    return f"Not checked: {problem}"
