"""The errors that callers see."""


class RLMError(Exception):
    """Bad input or a provider failure. The message is one line that says what to do."""


class UsageError(RLMError):
    """A setting or an argument is wrong."""


class BadSetting(UsageError, ValueError):
    """The setting `name` cannot take `value`."""

    def __init__(self, name: str, value: object, reason: str) -> None:
        super().__init__(name, value, reason)
        self.name, self.value, self.reason = name, value, reason

    def __str__(self) -> str:
        return f"Bad value {self.value!r} for {self.name}: {self.reason}."


class Cancelled(RLMError):
    """The caller stopped the run."""


class WindowOverflow(RLMError):
    """A prompt does not fit the model's window."""


class BudgetExceeded(Exception):
    """A limit of the run was reached. It never leaves the engine: it becomes `status="budget"`."""
