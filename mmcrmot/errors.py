"""What the library raises and warns when the user, not the code, has something to mend."""


class InputError(ValueError):
    """Bad input or settings. The message is one line that names the cause and, if any, the cure."""


class InputWarning(UserWarning):
    """Odd input that was handled under a documented rule."""


class MissingLibraryError(ImportError):
    """The machine lacks a system library. The message names the cure."""
