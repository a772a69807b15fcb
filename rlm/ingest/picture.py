"""A photograph or a scan. Each frame of a TIFF file is a page."""

import io

from PIL import Image, ImageOps, ImageSequence

from rlm.ingest import ocr, pdf
from rlm.ingest.limits import Unreadable
from rlm.ingest.markdown import Markdown

# Anything smaller is an icon.
MIN_PIXELS = 80 * 80


def write(data: bytes, out: Markdown) -> None:
    pages = []
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "TIFF", "WEBP")) as file:
            frames = ImageSequence.Iterator(file) if file.format == "TIFF" else [file]
            for number, frame in enumerate(frames, 1):
                if frame.width * frame.height >= MIN_PIXELS:
                    pages.append(pdf.recognised_page(_prepared_for_ocr(frame), number))
                    out.on_progress()
    except Image.DecompressionBombError as error:
        raise Unreadable("a picture with too many pixels; make it smaller") from error
    except (OSError, SyntaxError) as error:
        raise Unreadable("binary data, or a corrupt picture") from error
    if not any(pages):
        raise Unreadable("a picture in which no text was recognised")
    out.warnings.append(ocr.caution("this picture"))
    pdf.write_pages(pages, out)


def _prepared_for_ocr(frame: Image.Image) -> Image.Image:
    """The picture turned upright and shrunk for OCR, with white where it is transparent."""
    upright = ImageOps.exif_transpose(frame).convert("RGBA")
    upright.thumbnail((ocr.SIDE_PIXELS, ocr.SIDE_PIXELS))
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
