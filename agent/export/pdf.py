"""A report as a PDF. Typst gets it as data for one fixed template, so no text can become markup."""

import json
from functools import partial
from importlib.resources import files
from typing import cast

import typst

from agent.export.fonts import fonts_for
from agent.export.layout import lay_out
from agent.report.report import Report

MISSING = (
    "No font on the machine that made this file has some of its characters. Each is written as its Unicode "
    "number, such as {example}. The Word file has them all."
)


def pdf(report: Report) -> bytes:
    written = json.dumps(lay_out(report), default=_as_data, ensure_ascii=False)
    choice = fonts_for(written + "•–")  # JSON's own characters are in the first font
    warning = MISSING.format(example=choice.spelled(choice.missing[0])) if choice.missing else None
    fonts = {"families": [font.family for font in choice.fonts], "warning": warning}
    folders = sorted({font.path.parent for font in choice.fonts})
    compiled = partial(
        typst.compile,
        files("agent.export").joinpath("pdf.typ").read_bytes(),
        font_paths=typst.Fonts(include_system_fonts=False, font_paths=folders),
        sys_inputs={"report": choice.spelled(written), "fonts": json.dumps(fonts)},
    )
    try:
        return cast(bytes, compiled())
    except typst.TypstError:
        # Typst 0.15 fails to tag some nested blocks that are longer than a page.
        return cast(bytes, compiled(pdf_tags=False))


def _as_data(part: object) -> object:
    return list(part) if isinstance(part, bytes) else vars(part)
