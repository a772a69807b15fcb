"""How a call can fail, sorted by what is worth doing next."""

from rlm.errors import RLMError


class Transient(RLMError):
    """The same call may work in a moment. `wait` is the pause that the server asked for, in seconds."""

    def __init__(self, message: str, wait: float = 0.0) -> None:
        super().__init__(message)
        self.wait = wait


class FatalModelError(RLMError):
    """No call to this model can work until the user acts, so the rest of a batch is not sent."""
