"""Reads a form as it arrives, and keeps what was typed when the rest is too large."""

from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from fastapi import Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from agent.errors import InputError
from agent.question import MAX_FILE_BYTES, MAX_FILES, MAX_QUESTION_LENGTH, File

MAX_TEXT_BYTES = 2_000_000
MAX_UPLOAD_BYTES = MAX_FILES * MAX_FILE_BYTES + MAX_TEXT_BYTES


@dataclass
class Posted:
    fields: dict[str, str] = field(default_factory=dict)
    files: list[File] = field(default_factory=list)
    problem: str = ""  # why the rest was not read

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "").replace("\r\n", "\n")


async def read_form(request: Request) -> Posted:
    """Starlette's parser gives nothing at a limit, and has no limit on a file's size."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    form = _Multipart(options.get(b"boundary", b"")) if kind == b"multipart/form-data" else _Encoded()
    problem = ""
    try:
        async for chunk in request.stream():
            form.write(chunk)
    except InputError as error:
        problem = str(error)
    except HTTPException as error:
        problem = error.detail
    except (FormParserError, ClientDisconnect):
        problem = "The form did not arrive whole: send it again."
    return Posted(form.fields(), [] if problem else form.files(), problem)


class _Encoded:
    def __init__(self) -> None:
        self._body = bytearray()

    def write(self, chunk: bytes) -> None:
        self._body += chunk
        _check_text(len(self._body))

    def fields(self) -> dict[str, str]:
        return dict(parse_qsl(self._body.decode(errors="replace")))

    def files(self) -> list[File]:
        return []


class _Multipart:
    def __init__(self, boundary: bytes) -> None:
        self._texts: dict[str, bytearray] = {}
        self._files: list[tuple[str, bytearray]] = []
        self._headers, self._content = bytearray(), bytearray()
        self._file_name = ""
        self._text_bytes = 0
        self.write = MultipartParser(
            boundary,
            {
                "on_header_field": self._add_to_header,
                "on_header_value": self._add_to_header,
                "on_header_end": lambda: self._headers.extend(b"\n"),
                "on_headers_finished": self._begin_part,
                "on_part_data": self._add_to_part,
            },
        ).write

    def fields(self) -> dict[str, str]:
        return {name: text.decode(errors="replace") for name, text in self._texts.items()}

    def files(self) -> list[File]:
        return [File(name=name, content=bytes(content)) for name, content in self._files]

    def _add_to_header(self, data: bytes, start: int, end: int) -> None:
        self._headers += data[start:end]
        self._count_text(end - start)

    def _begin_part(self) -> None:
        lines = (line for line in self._headers.splitlines() if line.lower().startswith(b"content-disp"))
        _, options = parse_options_header(bytes(next(lines, b"")))
        self._headers, self._content = bytearray(), bytearray()
        # A browser writes a quotation mark so, and sends a picker with no file as a file with no name.
        self._file_name = options.get(b"filename", b"").decode(errors="replace").replace("%22", '"')
        if not self._file_name:
            self._texts[options.get(b"name", b"").decode(errors="replace")] = self._content
        elif len(self._files) < MAX_FILES:
            self._files.append((self._file_name, self._content))
        else:
            raise InputError(f"A question can have at most {MAX_FILES} files: attach fewer.")

    def _add_to_part(self, data: bytes, start: int, end: int) -> None:
        self._content += data[start:end]
        if not self._file_name:
            self._count_text(end - start)
        elif len(self._content) > MAX_FILE_BYTES:
            limit = MAX_FILE_BYTES // 10**6
            raise InputError(f"{self._file_name} is larger than {limit} MB: attach a part of it.")

    def _count_text(self, size: int) -> None:
        self._text_bytes += size
        _check_text(self._text_bytes)


def _check_text(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise InputError(
            f"The question is far over the limit of {MAX_QUESTION_LENGTH:,} characters, and only its "
            "beginning is kept here: attach the long part as a file."
        )
