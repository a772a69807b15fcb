"""The errors that callers see."""


class RLMError(Exception):
    """Bad input or a provider failure. The message is one line that says what to do."""


class UsageError(RLMError):
    """A setting or an argument is wrong."""


class Cancelled(RLMError):
    """The caller stopped the run."""


class WindowOverflow(RLMError):
    """A prompt does not fit the model's window."""


class BudgetExceeded(Exception):
    """A limit of the run was reached. It never leaves the engine: it becomes `status="budget"`."""
