"""How a message carries the key that it was posted with.

Discord drops a second message with the same nonce, but only for a few minutes, and history does not show
nonces. So the content also ends in a mark of invisible characters, by which it can be found at any time.
"""

import hashlib

MARK_LENGTH = 16
_INVISIBLE_DIGITS = "\u2061\u2062\u2063\u2064"


def nonce(channel_id: int, key: str) -> str:
    return hashlib.blake2s(f"{channel_id}:{key}".encode(), digest_size=12).hexdigest()


def mark(key: str) -> str:
    digest = hashlib.blake2s(key.encode(), digest_size=MARK_LENGTH).digest()
    return "".join(_INVISIBLE_DIGITS[byte % len(_INVISIBLE_DIGITS)] for byte in digest)
