"""Whether a prompt fits the model's window, before it is sent and after."""

from rlm.errors import WindowOverflow
from rlm.models.protocol import Request
from rlm_tools.text.tokens import count_tokens

# What a chat template puts around each message.
MESSAGE_TOKENS = 5
# Windows are set in multiples of this, and a server that cuts a prompt stops within a few tokens of one.
WINDOW_STEP, WINDOW_SLACK = 512, 8
# Tokenizers differ from the estimate, but not by this much.
LEAST_SHARE_READ = 0.6


def prompt_tokens(request: Request) -> int:
    """An estimate: the model's own tokenizer is not at hand."""
    return sum(count_tokens(message["content"]) + MESSAGE_TOKENS for message in request.messages)


def too_large(request: Request, model: str, window: int) -> WindowOverflow:
    return WindowOverflow(
        f"A prompt of about {prompt_tokens(request):,} tokens and a reply of {request.max_tokens:,} do not "
        f"fit the {window:,}-token window of {model}: send smaller parts, or raise `window` with --profile."
    )


def seems_truncated(request: Request, read: int) -> bool:
    """Whether a server counted far fewer prompt tokens than it was sent."""
    # The estimate is too high on digits, so take the lower of two to avoid false alarms.
    sent = min(prompt_tokens(request), sum(len(message["content"]) for message in request.messages) // 4)
    return read < sent * LEAST_SHARE_READ and sent - read > WINDOW_STEP


def is_window_size(tokens: int) -> bool:
    return tokens > WINDOW_SLACK and (tokens + WINDOW_SLACK) % WINDOW_STEP <= 2 * WINDOW_SLACK
