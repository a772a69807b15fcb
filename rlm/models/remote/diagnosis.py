"""What a provider's error means, and what the user can do about it."""

import json
import os
import re
import socket
import time
from collections.abc import Iterator, Set
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any
from urllib.parse import unquote, urlsplit

from rlm.errors import RLMError, WindowOverflow
from rlm.models.failures import FatalModelError, Transient
from rlm.models.remote.route import OLLAMA, WHOLE_NAME, Route, load_litellm
from rlm_tools.results.found import clip

MAX_DETAIL_CHARS = 300

_OVERFLOW = re.compile(
    r"context[ _](length|window|size)|prompt is too long|maximum number of tokens allowed", re.I
)
_NO_CREDIT = re.compile(r"insufficient[ _](quota|balance)|credit balance", re.I)
# How servers name each feature that a request can do without.
_FEATURES = {
    "max_tokens": r"max_completion_tokens",
    "temperature": r"temperature",
    "grammar": r"grammar",
    "logprobs": r"logprobs",
    "chat_template_kwargs": r"chat_template_kwargs",
    "reasoning_effort": r"reasoning|think",
    "think": r"think",
    "response_format": r"format|schema",
    "system": r"system\W+(role|message|prompt|instruction)|\brole\b.*\bsystem\b",
}
_CONSTRAINTS = ("grammar", "response_format")
# Ollama's answer when a model, most often gpt-oss, calls a tool with code in place of JSON.
_TOOL_CALL = re.compile(r"error parsing tool call(?:: raw='(.*)', err=)?", re.S)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')
_LITELLM_PREFIX = re.compile(r"^((litellm\.\w+|\w+Error):\s*|\w+Exception\b[^-]*-\s*)+")


class _ErrorInBody(Exception):
    """An error that came with the status 200, as from LM Studio and from gateways. litellm loses its text."""

    def __init__(self, body: dict[str, Any]) -> None:
        self.body = json.dumps(body)
        code = body["error"].get("code") if isinstance(body["error"], dict) else None
        guess = 404 if "Unexpected endpoint" in self.body else 500
        self.status_code = code if isinstance(code, int) else guess


def with_server_message(error: Exception, body: dict[str, Any]) -> Exception:
    """`error`, or the error in `body` if litellm has lost the server's message."""
    return _ErrorInBody(body) if body.get("error") and not _body(error) else error


def rejected_feature(error: Exception, sent: Set[str]) -> str | None:
    """The feature among `sent` to try without: one that the error names, else a constraint on the reply."""
    if _status(error) not in (400, 422) or _overflowed(error):
        return None
    named = [name for name, pattern in _FEATURES.items() if re.search(pattern, _message(error), re.I)]
    return next((name for name in (*named, *_CONSTRAINTS) if name in sent), None)


def unparsed_reply(error: Exception) -> str | None:
    """What the model wrote, if the server failed only in reading that as a tool call."""
    found = _TOOL_CALL.match(_message(error))
    return (found[1] or "") if found else None


def explain(error: Exception, name: str, route: Route) -> RLMError:
    """Our error for litellm's. Its class tells the caller whether to try again."""
    status, detail = _status(error), _detail(error, route)
    where = f"{name} at {urlsplit(route.api_base).netloc.rpartition('@')[2]}" if route.api_base else name
    if why := _why_unreachable(error, route):
        return FatalModelError(f"Cannot reach {where}: {why}.")
    if _out_of_credit(error):
        return FatalModelError(f"{where} is out of credit ({detail}): add some, or choose another --model.")
    if status in (401, 403):
        advice = "check the password in --api-base" if _password(route) else route.key_advice
        return FatalModelError(f"{where} refused access ({detail}): {advice}.")
    if status == 404:
        return FatalModelError(f"{where} was not found ({detail}): {_advice_on_404(name, route)}.")
    if status == 408 or isinstance(error, TimeoutError):
        return Transient(f"{where} did not answer in time (--model-timeout).")
    if status == 429:
        return Transient(f"{where} is limiting the rate of calls ({detail}).", _retry_after(error))
    if _overflowed(error):
        return WindowOverflow(
            f"The prompt does not fit the window of {where} ({detail}): "
            "send smaller parts, or lower `window` with --profile."
        )
    if status >= 500:
        return Transient(f"{where} failed ({detail}).", _retry_after(error))
    return RLMError(f"{where} refused the request ({detail}).")


def _why_unreachable(error: Exception, route: Route) -> str | None:
    import ssl  # Slow to import, and by now litellm has done so.

    for cause in _causes(error):
        if isinstance(cause, ConnectionRefusedError):
            start = "start it with `ollama serve`" if route.provider == OLLAMA else "start the server"
            return f"the connection was refused; {start}, or check --api-base"
        if isinstance(cause, socket.gaierror | ssl.SSLCertVerificationError):
            return f"{cause.strerror}; check the network and --api-base"
    return None


def _advice_on_404(name: str, route: Route) -> str:
    if route.provider == OLLAMA:
        return f"run `ollama pull {route.model}`"
    advice = "check --model, and that --api-base ends in /v1 if it should"
    if route.api_base and name not in (route.model, f"{WHOLE_NAME}/{route.model}"):
        whole = f"--model {WHOLE_NAME}/{name}"
        advice += f". It was asked for {route.model}; {whole} sends the whole name, and no key"
    return advice


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _status(error: Exception) -> int:
    """The status that the server gave, where there is one: litellm reports many of Ollama's as 500."""
    statuses = [getattr(cause, "status_code", None) for cause in _causes(error)]
    return next((status for status in reversed(statuses) if isinstance(status, int) and status >= 400), 500)


def _out_of_credit(error: Exception) -> bool:
    return _status(error) == 402 or bool(_NO_CREDIT.search(_body(error) or str(error)))


def _overflowed(error: Exception) -> bool:
    known = isinstance(error, load_litellm().ContextWindowExceededError)
    return known or _status(error) == 413 or bool(_OVERFLOW.search(_body(error) or str(error)))


def _body(error: Exception) -> str:
    """The response as the server sent it. litellm's message keeps only a part, or nothing."""
    if isinstance(error, _ErrorInBody):
        return error.body
    for cause in reversed(list(_causes(error))):
        with suppress(AttributeError, RuntimeError):  # There is no response, or it was never read.
            if text := cause.response.text:  # type: ignore[attr-defined]
                return str(text)
    return ""


def _message(error: Exception) -> str:
    """The server's own words, from {"error": {"message": text}}, {"error": text} and their like."""
    body = _body(error)
    try:
        found = json.loads(body)
    except ValueError:
        return body or _LITELLM_PREFIX.sub("", str(error))
    while isinstance(found, dict | list) and found:
        if isinstance(found, list):
            found = found[0]
        else:
            found = found.get("error") or found.get("message") or found.get("detail")
    return found if isinstance(found, str) else body


def _detail(error: Exception, route: Route) -> str:
    """The server's message on one line, and without a key or password, which some servers echo."""
    text = _message(error)
    for variable, secret in os.environ.items():
        if variable.endswith(("_KEY", "_TOKEN")) and len(secret) >= 8:
            text = text.replace(secret, f"${variable}")
    if password := _password(route):
        text = text.replace(password, "***").replace(unquote(password), "***")
    text = " ".join(re.sub(r"\bBasic [\w+/=]{8,}", "Basic ***", text).split()).rstrip(".")
    return clip(text, width=MAX_DETAIL_CHARS)


def _password(route: Route) -> str | None:
    address = urlsplit(route.api_base or "")
    # A token may stand alone, in the place of the user's name.
    return address.password or address.username


def _retry_after(error: Exception) -> float:
    if delay := _RETRY_DELAY.search(_body(error)):
        return float(delay[1])
    value = (getattr(error, "litellm_response_headers", None) or {}).get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    date = parsedate_tz(value)
    return mktime_tz(date) - time.time() if date else 0.0
