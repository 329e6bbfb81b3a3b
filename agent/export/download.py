"""The kinds of file that a report can become."""

from typing import Literal, NamedTuple

Format = Literal["docx", "pdf", "md", "xlsx", "csv", "png", "zip"]

LABELS: dict[Format, str] = {
    "docx": "Word",
    "pdf": "PDF",
    "md": "Markdown",
    "xlsx": "Excel",
    "csv": "CSV",
    "png": "Chart",
    "zip": "Evidence bundle",
}
MEDIA_TYPES: dict[Format, str] = {
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "pdf": "application/pdf",
    "md": "text/markdown; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv; charset=utf-8",
    "png": "image/png",
    "zip": "application/zip",
}


class Offer(NamedTuple):
    """A file that can be made of one report."""

    format: Format
    number: int = 1  # of the table or the chart, where each has a file of its own
    title: str = ""  # of that table or chart


class Download(NamedTuple):
    name: str
    media_type: str
    content: bytes
    alt_text: str = ""  # of a chart
