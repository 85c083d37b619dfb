"""The one exception that this library raises on purpose."""


class GistError(Exception):
    """A failure whose message names the cause and the next step, and is fit to show as it is."""
