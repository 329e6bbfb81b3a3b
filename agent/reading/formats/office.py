"""Office files are archives: this checks their size, and tells which kind they are."""

import io
import zipfile

from agent.reading.document import Document
from agent.reading.limits import MAX_UNPACKED_BYTES, NotRead


def read_office(content: bytes) -> Document:
    file = io.BytesIO(content)
    folders = {name.partition("/")[0] for name in _member_names(file)}
    if "word" in folders:
        from agent.reading.formats.word import read_docx

        return read_docx(file)
    if "xl" in folders:
        from agent.reading.formats.workbook import read_xlsx

        return read_xlsx(file)
    if "ppt" in folders:
        from agent.reading.formats.slides import read_pptx

        return read_pptx(file)
    if "mimetype" in folders:
        raise NotRead("unreadable", "It is an OpenDocument or EPUB file; save it as DOCX, XLSX, PPTX or PDF.")
    raise NotRead("unreadable", "It is an archive; unpack it and give the files inside.")


def _member_names(file: io.BytesIO) -> list[str]:
    try:
        members = zipfile.ZipFile(file).infolist()
    except zipfile.BadZipFile:
        raise NotRead("unreadable", "The file is damaged or cut off; get it again from its source.") from None
    # zipfile returns no more than a member declares, so the declared sizes can be relied on.
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise NotRead("too_large", f"It unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e6:g} MB.")
    if any(member.flag_bits & 1 for member in members):
        raise NotRead("locked", "The file is locked with a password; save a copy without one.")
    return [member.filename for member in members]
