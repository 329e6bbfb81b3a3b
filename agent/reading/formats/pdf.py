"""The text of a PDF."""

import pypdfium2

from agent.reading.document import Document
from agent.reading.passages import Block, assemble


def read_pdf(content: bytes) -> Document:
    with pypdfium2.PdfDocument(content) as pdf:
        texts = [page.get_textpage().get_text_range().replace("\r\n", "\n") for page in pdf]
    document = assemble(Block(text, page=number) for number, text in enumerate(texts, 1))
    document.page_count = len(texts)
    return document
