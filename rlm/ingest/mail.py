"""E-mails as a mail program shows them. The raw file may split a number over two lines, or be base64."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import Header, decode_header
from email.message import Message

from rlm.ingest import html
from rlm.ingest.decoding import to_utf8
from rlm.ingest.markdown import Markdown

# Mail programs declare these even for text in another encoding, so it is detected instead.
_UNTRUSTED_CHARSETS = (None, "us-ascii", "iso-8859-1")
# In an mbox file, each message begins with a "From " line that is followed by headers.
_NEXT_MESSAGE = re.compile(rb"(?:\A|(?<=\n\n)|(?<=\n\r\n))(?=From .{0,200}\n[\w-]+:)")
_NAMED_ATTACHMENTS = 10


def write(data: bytes, out: Markdown) -> None:
    data = data.removeprefix(codecs.BOM_UTF8)
    attached: list[str] = []
    parts = filter(None, _NEXT_MESSAGE.split(data)) if data.startswith(b"From ") else [data]
    for part in parts:
        message = message_from_bytes(part)
        out.paragraph(message.get_unixfrom() or "")
        attached += _write_message(message, out)
        out.on_progress()
    out.origins.clear()  # They count lines of a decoded HTML body, not of the file.
    if len(attached) > _NAMED_ATTACHMENTS:
        attached[_NAMED_ATTACHMENTS:] = [f"and {len(attached) - _NAMED_ATTACHMENTS:,} more"]
    if attached:
        out.warnings.append(f"its attachments were not read ({', '.join(attached)}); save them as files")


def _write_message(message: Message, out: Markdown) -> Iterator[str]:
    """Writes the headers and the body, and yields the names of the attachments."""
    for name, value in message.items():
        out.paragraph(f"{name}: {_header_text(value)}")
    yield from _write_part(message, out)


def _write_part(part: Message, out: Markdown) -> Iterator[str]:
    kind, content = part.get_content_type(), part.get_payload()
    if isinstance(content, list):
        for each in _parts_to_show(kind, content):
            yield from _write_message(each, out) if kind == "message/rfc822" else _write_part(each, out)
        out.lines += (part.epilogue or "").strip().splitlines()
    elif part.get_filename() or not kind.startswith(("text/", "multipart/")):
        yield _header_text(part.get_filename() or kind)
    elif kind == "text/html":
        html.write(_body(part).encode(errors="replace"), out)
    else:
        out.lines += ["", *_body(part).splitlines()]


def _parts_to_show(kind: str, content: Sequence[object]) -> list[Message]:
    """Of alternative versions, such as plain text and HTML, only the first that is not empty."""
    parts = [each for each in content if isinstance(each, Message)]
    if kind == "multipart/alternative":
        return [each for each in parts if each.is_multipart() or _body(each).strip()][:1]
    return parts


def _body(part: Message) -> str:
    content = part.get_payload(decode=True)
    return _text(content, part.get_content_charset()) if isinstance(content, bytes) else ""


def _header_text(value: str | Header) -> str:
    try:
        parts = decode_header(value)
    except HeaderParseError:
        return str(value)
    return "".join(text if isinstance(text, str) else _text(text, charset) for text, charset in parts)


def _text(content: bytes, charset: str | None) -> str:
    if charset not in _UNTRUSTED_CHARSETS:
        with suppress(LookupError, ValueError):
            return content.decode(str(charset))
    return to_utf8(io.BytesIO(content))[0].decode()
