"""What is known of a model beyond its name, and the profile that follows from it."""

from typing import Protocol, runtime_checkable

from pydantic import BaseModel

from rlm.models.profiles import Profile

# Reasoning counts against the limit of a reply.
THINKING_REPLY_TOKENS = 8192


class Abilities(BaseModel, frozen=True):
    """What a model can do. None means unknown."""

    # The window that the model is served with.
    window: int | None = None
    # The most that a server can be asked for, where we choose the window.
    max_window: int | None = None
    max_reply_tokens: int | None = None
    thinks: bool = False
    # What the user should know about this way of reaching the model.
    notice: str | None = None


@runtime_checkable
class HasAbilities(Protocol):
    """A model that can tell its abilities. It may have to ask its server."""

    def abilities(self) -> Abilities: ...


def fit_profile(profile: Profile, abilities: Abilities) -> Profile:
    window = abilities.window or profile.window
    window = min(window, abilities.max_window or window)
    reply_tokens = profile.reply_tokens
    if profile.is_small:
        # A small model reads a long prompt slowly and badly, however much its server would take.
        window = min(window, profile.window)
    elif abilities.thinks:
        reply_tokens = max(reply_tokens, THINKING_REPLY_TOKENS)
    reply_tokens = min(reply_tokens, abilities.max_reply_tokens or reply_tokens, window // 3)
    return profile.model_copy(update={"window": window, "reply_tokens": reply_tokens})
