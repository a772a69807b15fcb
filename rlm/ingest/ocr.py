"""Recognises the text of a picture, with the libraries of the optional `ocr` extra."""

from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

from rlm.ingest.limits import Unreadable

if TYPE_CHECKING:
    from PIL.Image import Image

ADVICE = 'to read it, install the `ocr` extra: pip install ".[ocr]" in the clone of rlm'
# The library shrinks a picture to this many pixels on its longer side.
SIDE_PIXELS = 2000
_RUNTIME = "EngineConfig.onnxruntime"


class Phrase(NamedTuple):
    """Text and its box, in pixels from the top left."""

    text: str
    left: float
    top: float
    right: float
    bottom: float


def is_installed() -> bool:
    return all(map(find_spec, ("rapidocr", "onnxruntime")))


def caution(what: str) -> str:
    return f"the text of {what} was recognised by OCR, and a letter or figure may be wrong or missing"


def recognise(picture: "Image") -> list[Phrase]:
    found = _engine()(picture.convert("RGB"))
    phrases = []
    for text, corners in zip(found.txts or (), () if found.boxes is None else found.boxes, strict=True):
        xs, ys = corners[:, 0].tolist(), corners[:, 1].tolist()
        if text.strip():
            phrases.append(Phrase(" ".join(text.split()), min(xs), min(ys), max(xs), max(ys)))
    return phrases


@cache
def _engine() -> Any:
    from rlm.config.machine import cores  # psutil is slow to import.

    # ONNX Runtime's threads busy-wait, so one for each core is very slow on a loaded machine.
    threads = min(max(cores() // 2, 1), 4)
    try:
        from rapidocr import RapidOCR

        # Its models ship in the wheel, so nothing is downloaded.
        return RapidOCR(params={"Global.log_level": "critical", f"{_RUNTIME}.intra_op_num_threads": threads})
    except ImportError as error:
        raise Unreadable(f"the OCR library does not load ({error}); {ADVICE}") from error
