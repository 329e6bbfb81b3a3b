"""Gathers settings into the process environment, where litellm also looks for its keys."""

import io
import os
import sys
import tempfile
from pathlib import Path

from dotenv.parser import parse_stream
from platformdirs import user_config_path

from agent.errors import InputError
from agent.reading.charset import decode

ENV_FILE = Path(".env")
KEYRING_SERVICE = "footnote"
_SECRET_SUFFIXES = ("_API_KEY", "_BOT_TOKEN", "_APP_TOKEN", "_API_TOKEN", "_SIGNING_SECRET", "_DATABASE_URL")


def is_secret(name: str) -> bool:
    return name.endswith(_SECRET_SUFFIXES)


def load_environment() -> None:
    """The environment wins, then `.env`, then the file that NAME_FILE names, then the keyring."""
    for name, value in _env_file_values().items():
        if value:
            os.environ.setdefault(name, value)
    for name, path in list(os.environ.items()):
        secret = name.removesuffix("_FILE")
        if secret != name and is_secret(secret) and path and not os.environ.get(secret):
            os.environ[secret] = _read(Path(path), f"{name} names {path}, which").strip()
    if wanted := [name for name in _keyring_names() if name not in os.environ]:
        _load_keyring(wanted)


def store_variables(values: dict[str, str]) -> str:
    """Says where. A name that `.env` holds is replaced there, since it would hide the keyring's."""
    import keyring

    if not any(_env_file_values().get(name) for name in values):
        try:
            for name, value in values.items():
                keyring.set_password(KEYRING_SERVICE, name, value)
            _write_privately(_keyring_index(), "\n".join(sorted({*_keyring_names(), *values})))
            return "the system keyring"
        except keyring.errors.KeyringError:
            pass
    entries = parse_stream(io.StringIO(_env_file_text()))
    kept = "".join(entry.original.string for entry in entries if entry.key not in values).splitlines()
    escaped = {name: value.replace("\\", "\\\\").replace("'", "\\'") for name, value in values.items()}
    _write_privately(
        ENV_FILE, "\n".join([*kept, *(f"{name}='{value}'" for name, value in escaped.items()), ""])
    )
    return f"{ENV_FILE.resolve()}, which only you can read"


def _env_file_text() -> str:
    return _read(ENV_FILE, str(ENV_FILE)) if ENV_FILE.is_file() else ""


def _env_file_values() -> dict[str, str]:
    values: dict[str, str] = {}
    for entry in parse_stream(io.StringIO(_env_file_text())):
        if entry.error or (entry.key and entry.value is None):
            # The line may hold a secret, so it is named by number.
            text = entry.original.string
            line = entry.original.line + text.count("\n") - text.lstrip().count("\n")
            raise InputError(f"Line {line} of {ENV_FILE} is not NAME=value: correct it.")
        if entry.key and entry.value is not None:
            values[entry.key] = entry.value.strip().strip("“”‘’")
    return values


def _keyring_index() -> Path:
    """The names that the keyring holds. Without them, every command would have to wake it."""
    return user_config_path("footnote") / "keyring-names"


def _keyring_names() -> list[str]:
    return _keyring_index().read_text().split() if os.access(_keyring_index(), os.R_OK) else []


def _load_keyring(names: list[str]) -> None:
    import keyring

    try:
        for name in names:
            if value := keyring.get_password(KEYRING_SERVICE, name):
                os.environ[name] = value
    except keyring.errors.KeyringError:
        print(f"The keyring is locked or gone, so {', '.join(names)} could not be loaded.", file=sys.stderr)


def _read(path: Path, subject: str) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"{subject} cannot be read ({error.strerror}): check its path and owner.") from None


def _write_privately(path: Path, text: str) -> None:
    """Whole or not at all, and readable by its owner alone."""
    path = path.resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
            draft.write(text)
        Path(draft.name).replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}): check its folder's owner.") from None
