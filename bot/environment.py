"""Gathers settings into the process environment, where litellm also looks for its keys."""

import io
import os
from pathlib import Path

from dotenv.parser import parse_stream

from agent.errors import InputError
from agent.reading.charset import decode

ENV_FILE = Path(".env")
SECRET_SUFFIXES = ("_API_KEY", "_BOT_TOKEN", "_APP_TOKEN", "_API_TOKEN", "_SIGNING_SECRET", "_DATABASE_URL")


def load_environment() -> None:
    """The environment wins over `.env`. A secret NAME can also come from the file that NAME_FILE names."""
    if ENV_FILE.is_file():
        for name, value in read_env_file(ENV_FILE).items():
            if value:
                os.environ.setdefault(name, value)
    for name, path in list(os.environ.items()):
        secret = name.removesuffix("_FILE")
        if secret != name and secret.endswith(SECRET_SUFFIXES) and path and not os.environ.get(secret):
            os.environ[secret] = _read(Path(path), f"{name} names {path}, which").strip()


def read_env_file(path: Path) -> dict[str, str]:
    values: dict[str, str] = {}
    for entry in parse_stream(io.StringIO(_read(path, str(path)))):
        if entry.error or (entry.key and entry.value is None):
            blank_lines = entry.original.string.count("\n") - entry.original.string.lstrip().count("\n")
            # The line itself may hold a secret, so it is named by number.
            raise InputError(
                f"Line {entry.original.line + blank_lines} of {path} is not NAME=value: correct it."
            )
        if entry.key and entry.value is not None:
            values[entry.key] = entry.value.strip().strip("“”‘’")
    return values


def _read(path: Path, subject: str) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"{subject} cannot be read ({error.strerror}): check its path and owner.") from None
