"""The two ways in which a run ends early."""


class UserError(Exception):
    """Something the user can mend. The message names the cause and the remedy."""


class CancelledError(Exception):
    """The user pressed Cancel."""
