"""Reads a file of limited size from an HTTP response, for both chat platforms."""

from collections.abc import AsyncIterable

from adapters.chat import ChatError


def check_size(size: int | None, max_bytes: int) -> None:
    if (size or 0) > max_bytes:
        raise ChatError(f"it is larger than {max_bytes / 1e6:.3g} MB")


async def read_at_most(chunks: AsyncIterable[bytes], max_bytes: int) -> bytes:
    """Counts a file as it arrives, since its declared size may be missing or false."""
    content = bytearray()
    async for chunk in chunks:
        content += chunk
        check_size(len(content), max_bytes)
    return bytes(content)
