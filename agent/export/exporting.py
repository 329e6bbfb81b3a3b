"""Which files a report offers, and making one."""

import unicodedata
from collections.abc import Mapping

from agent.errors import InputError
from agent.export import charts, sheets
from agent.export.bundle import bundle
from agent.export.contents import charts_of, tables_of
from agent.export.download import LABELS, MEDIA_TYPES, Download, Format, Offer
from agent.reading.document import Document
from agent.report.addresses import without_paths
from agent.report.report import Report

NAME_LENGTH = 60


def offers(report: Report) -> list[Offer]:
    return [Offer("docx"), Offer("pdf"), Offer("md"), *_data_offers(report), Offer("zip")]


def wanted(report: Report) -> list[Offer]:
    """The files that the asker asked for, which a surface hands over without being asked again."""
    asked = [
        (each.asked_as, n if each.asked_as == "csv" else 1) for n, each in enumerate(tables_of(report), 1)
    ]
    pictures = [("png", number) for number in range(1, len(report.charts) + 1)]
    return [each for each in _data_offers(report) if (each.format, each.number) in [*asked, *pictures]]


def _data_offers(report: Report) -> list[Offer]:
    tables = [Offer("csv", number, each.title) for number, each in enumerate(tables_of(report), 1)]
    pictures = [Offer("png", number, each.title) for number, each in enumerate(charts_of(report), 1)]
    return [*([Offer("xlsx")] if tables else []), *tables, *pictures]


def export(report: Report, format: Format, number: int = 1, cited: Mapping[int, Document] = {}) -> Download:
    """`cited` is the sources' whole text, by citation number, for a bundle. Blocks. Raises `InputError`."""
    if (format, number) not in [(each.format, each.number) for each in offers(report)]:
        raise InputError(f"This report has nothing for that {LABELS[format]} file.")
    if format == "zip":
        return Download(_name(report, format, number), MEDIA_TYPES[format], bundle(report, cited))
    report = without_paths(report)
    if format in ("xlsx", "csv", "png"):
        return _data_file(report, format, number)
    return Download(_name(report, format, number), MEDIA_TYPES[format], _document(report, format))


def _document(report: Report, format: Format) -> bytes:
    if format == "docx":
        from agent.export.word import word

        return word(report)
    if format == "pdf":
        from agent.export.pdf import pdf

        return pdf(report)
    return report.markdown.encode()


def _data_file(report: Report, format: Format, number: int) -> Download:
    name, media_type = _name(report, format, number), MEDIA_TYPES[format]
    if format == "png":
        chart = charts_of(report)[number - 1]
        return Download(name, media_type, charts.png(chart, report), charts.alt_text(chart, report))
    if format == "xlsx":
        return Download(name, media_type, sheets.as_excel(tables_of(report), report))
    data = tables_of(report)[number - 1]
    if len(data.rows) < data.total:  # the file has no other place to say so
        name = f"{name.removesuffix('.csv')}-first-{len(data.rows)}-rows.csv"
    return Download(name, media_type, sheets.as_csv(data))


def _name(report: Report, format: Format, number: int) -> str:
    # The vowels of Hindi and Thai are marks, and no letters.
    kept = (each if unicodedata.category(each)[0] in "LMN" else " " for each in report.question.lower())
    words = [word for word in "".join(kept).split() if any(map(str.isalnum, word))]
    name = "-".join(words)[:NAME_LENGTH].strip("-") or "report"
    return f"{name}{f'-{number}' if number > 1 else ''}.{format}"
