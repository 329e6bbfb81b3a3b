"""Errors that are the user's to fix."""


class InputError(ValueError):
    """Bad input or a bad setting. The message is one sentence that names the cause and the fix."""
