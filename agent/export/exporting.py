"""Which files a report offers, and making one."""

import re
from collections.abc import Mapping

from agent.errors import InputError
from agent.export.download import LABELS, MEDIA_TYPES, Download, Format, Offer
from agent.reading.document import Document
from agent.report.report import Report

NAME_LENGTH = 60


def offers(report: Report) -> list[Offer]:
    return [Offer("md")]


def wanted(report: Report) -> list[Offer]:
    """The files that the asker asked for, which a surface hands over without being asked again."""
    data = [Offer(each.asked_as, n, each.title) for n, each in enumerate(report.datasets, 1) if each.asked_as]
    return [*data, *(Offer("png", n, each.title) for n, each in enumerate(report.charts, 1))]


def export(report: Report, format: Format, number: int = 1, cited: Mapping[int, Document] = {}) -> Download:
    """`cited` is the sources' whole text, by citation number, for a bundle. Blocks. Raises `InputError`."""
    if (format, number) not in [(each.format, each.number) for each in offers(report)]:
        raise InputError(f"This report has nothing for that {LABELS[format]} file.")
    return Download(_name(report, format, number), MEDIA_TYPES[format], report.markdown.encode())


def _name(report: Report, format: Format, number: int) -> str:
    words = "-".join(re.findall(r"[^\W_]+", report.question.lower()))[:NAME_LENGTH].strip("-") or "report"
    return f"{words}{f'-{number}' if number > 1 else ''}.{format}"
