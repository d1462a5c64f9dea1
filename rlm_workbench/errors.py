"""The exception that users see."""


class Error(Exception):
    """A mistake of set-up or input. The message names the cause and the remedy."""
