"""Failures that a user can act on."""


class TagtideError(Exception):
    """The message names the cause and what to do; commands print it without a traceback."""


class DataFolderError(TagtideError):
    """The data folder is missing, in use, damaged, full, or of another format."""


class SettingsError(TagtideError):
    """A setting is unknown or out of range."""
