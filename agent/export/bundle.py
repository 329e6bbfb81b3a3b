"""The evidence bundle: a report with its cited sources' text, and nothing that its readers may not see."""

import io
import zipfile
from collections.abc import Mapping
from importlib.metadata import version

from agent.export import manifest
from agent.export.manifest import Basis, Entry, Manifest, Origin, sha256
from agent.reading.document import Document
from agent.report.addresses import without_paths
from agent.report.cited import PASSAGE_ONLY, is_erased
from agent.report.erasure import ERASED
from agent.report.markdown import write
from agent.report.report import Report, source_line, working_blocks
from agent.report.tree import Block, Quotation, Rule, Span, one_line, text
from agent.report.types import Citation, SourceSummary
from agent.report.wording import EXACT_RESULT, numbers

ROOM_FOR_SOURCES = manifest.MAX_BYTES * 3 // 4
_BASES: dict[Basis, str] = {
    "document": "Quoted from",
    "passage": "Quoted from the passage in",
    "picture": "A model's reading of a picture, and no quote:",
}


def bundle(report: Report, cited: Mapping[int, Document]) -> bytes:
    """`cited` is by citation number. The same report and sources give the same bytes."""
    report = _for_readers(report)
    files: dict[str, bytes] = {}
    entries = [_entry(n, each, cited.get(n), files) for n, each in enumerate(report.citations, 1)]
    evidence = write(_evidence(report, entries))
    files = {
        manifest.REPORT_MARKDOWN: f"{write([_title(report)])}\n\n{report.markdown}\n\n{evidence}\n".encode(),
        manifest.REPORT_JSON: report.model_dump_json(indent=2).encode(),
        **files,
    }
    described = Manifest(
        format=manifest.FORMAT,
        version=manifest.VERSION,
        footnote_version=version("footnote-bot"),
        report_schema_version=report.schema_version,
        citations=entries,
        sha256={name: sha256(content) for name, content in files.items()},
    )
    return _zipped({manifest.MANIFEST: described.model_dump_json(indent=2).encode(), **files})


def _for_readers(report: Report) -> Report:
    """A source that is not cited is only counted."""
    erased = Citation(url="", link="", title=ERASED, quote=ERASED)
    citations = [
        erased if is_erased(each) else each.model_copy(update={"digest": ""}) for each in report.citations
    ]
    urls = {each.url for each in citations}
    sources = [
        each if each.url in urls else SourceSummary(url="", title="", status="read")
        for each in report.sources
        if each.url in urls or (each.status == "read" and not each.url.startswith(EXACT_RESULT))
    ]
    coverage = report.coverage.model_copy(update={"gaps": None})
    shown = {"citations": citations, "sources": sources, "coverage": coverage, "changes": []}
    # A table that is only offered is more of its source than the report shows.
    shown["datasets"] = [each for each in report.datasets if each.asked_as]
    return without_paths(report.model_copy(update=shown))


def _entry(number: int, cited: Citation, document: Document | None, files: dict[str, bytes]) -> Entry:
    """Adds the source's text to `files`."""
    origin = cited.model_dump(include=set(Origin.model_fields))
    entry = Entry(**origin, number=number, quote_sha256=sha256(cited.quote), basis="erased")
    if is_erased(cited):
        return entry
    if document and document.reason != PASSAGE_ONLY:
        entry.whole_text = _add(files, f"sources/{number}.txt", document.text.encode(errors="replace"))
    # The ruled tables and the figures of a PDF are read apart from its text.
    if document and entry.whole_text and cited.quote in document.text:
        entry.basis, entry.quoted_from = "document", entry.whole_text
    else:
        entry.basis, entry.quoted_from = "passage", f"sources/{number}-passage.txt"
        files[entry.quoted_from] = (cited.passage or cited.quote).encode()
    if not cited.verbatim:
        entry.basis = "picture"
    return entry


def _add(files: dict[str, bytes], name: str, content: bytes) -> str | None:
    """The name under which the bundle has it, or None if there is no room."""
    if known := next((each for each in files if files[each] == content), None):
        return known
    if sum(map(len, files.values())) + len(content) > ROOM_FOR_SOURCES:
        return None
    files[name] = content
    return name


def _title(report: Report) -> Block:
    return text(one_line(report.question), kind="heading").model_copy(update={"level": 1})


def _evidence(report: Report, entries: list[Entry]) -> list[Block]:
    """Each quote is whole, and ends in its number: `footnote verify` looks for that."""
    blocks: list[Block] = [Rule()]
    for entry, cited in zip(entries, report.citations, strict=True):
        if entry.quoted_from:
            read = f", read {cited.read_at.date()}" if cited.read_at else ""
            blocks += [
                text(*source_line([(entry.number, cited)], report)),
                Quotation(blocks=[text(f"“{one_line(cited.quote)}”", *numbers([entry.number]))]),
                text(f"{_BASES[entry.basis]} ", Span(text=entry.quoted_from, url=entry.quoted_from), read),
            ]
    check = text("To check this bundle: ", Span(text="footnote verify BUNDLE.zip", code=True))
    return [*blocks, *working_blocks(report), check]


def _zipped(files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            info = zipfile.ZipInfo(name)  # with no time
            info.external_attr = 0o100644 << 16
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
