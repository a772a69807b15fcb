"""An e-mail as its reader sees it. In the file, a figure may be cut in two, or all of the text encoded."""

from email import message_from_bytes, policy

from rlm.ingest import html
from rlm.ingest.markdown import Markdown


def write(data: bytes, out: Markdown) -> None:
    message = message_from_bytes(data, policy=policy.default)
    for name, value in message.items():
        out.paragraph(f"{name}: {value}")
    body = message.get_body(("plain", "html"))
    if body and body.get_content_subtype() == "html":
        html.write(body.get_content().encode(errors="replace"), out)
        out.origins.clear()  # They are lines of the body, which the file does not have.
    elif body:
        out.lines += ["", *body.get_content().splitlines()]
    if attached := [part.get_filename() or part.get_content_type() for part in message.iter_attachments()]:
        out.warnings.append(f"its attachments were not read ({', '.join(attached)}); save them as files")
