"""`footnote verify BUNDLE.zip`."""

from pathlib import Path

from agent.export.manifest import Basis
from agent.export.verification import CheckedQuote, Verification, verify_bundle
from agent.report.tree import one_line
from agent.report.wording import counted, shortened

_FOUND: dict[Basis, str] = {
    "document": "Confirmed in {file}",
    "passage": "Confirmed only in its passage, {file}, and not in the whole source",
    "picture": "A model's reading of a picture, not the source's words; unchanged in {file}",
    "erased": "Nothing to check",
}


def check_bundle(path: Path, *, as_json: bool) -> bool:
    """Whether all holds."""
    result = verify_bundle(path)
    if as_json:
        print(result.model_dump_json(ensure_ascii=True))
    else:
        lines = [*map(_line, result.citations), *(f"{each.file} {each.problem}." for each in result.files)]
        digest = [f"Digest: {result.digest}"] if result.digest else []
        print("\n".join(map(one_line, [*lines, *digest, f"{path} {_verdict(result)}"])))
    return result.ok


def _line(quote: CheckedQuote) -> str:
    found = _FOUND[quote.basis].format(file=quote.file)
    said = f"FAILED: {'; '.join(quote.problems)}" if quote.problems else found
    return f"[{quote.number}] {said}. {shortened(quote.title, 60)}"


def _verdict(result: Verification) -> str:
    if not result.ok:
        failed = [f"citation [{each.number}]" for each in result.citations if each.problems]
        return f"does NOT hold: see {', '.join([*failed, *(each.file for each in result.files)])}."
    quotes = sum(each.basis in ("document", "passage") for each in result.citations)
    return f"holds: {counted(quotes, 'quote')} confirmed, and every file has its hash."
