import io

import pytest
from fpdf import FPDF
from PIL import Image, ImageDraw, ImageFont

from rlm import analyze
from rlm.errors import RLMError
from rlm.ingest import ocr
from rlm.ingest.conversion import process, worker
from rlm.testing import ScriptedModel
from tests.support.scripts import fenced

ROWS = [("Port", "Boats", "Fee"), ("Oslo", "3", "15.50"), ("Riga", "4", "22.00")]
STAMP = "Received 12 March 2024, harbour office, document 000123"
needs_ocr = pytest.mark.skipif(not ocr.is_installed(), reason="the ocr extra is not installed")


def scan(size=(700, 990)):
    picture = Image.new("L", size, "white")
    for number, row in enumerate(ROWS):
        for x, text in zip((60, 260, 460), row, strict=True):
            ImageDraw.Draw(picture).text((x, 60 + 36 * number), text, "black", ImageFont.load_default(20))
    return picture


def pdf(*pages):
    """Each page is (text, whether it is a scan)."""
    document = FPDF(unit="pt")
    document.set_font("Helvetica", size=10)
    for text, is_scan in pages:
        document.add_page()
        if is_scan:
            document.image(scan(), 0, 0, document.w)
        document.text(50, 800, text)
    return bytes(document.output())


def png():
    scan((700, 240)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    monkeypatch.setattr(process.Converter, "run", lambda self, form, data: worker.conversion(form, data))


def test_without_the_extra_the_message_names_it(loaded, without_ocr):
    for name, data in {"a.pdf": pdf(("", True)), "a.png": png()}.items():
        with pytest.raises(RLMError, match=r"(scanned PDF|picture).*\[ocr\]"):
            loaded(name, data)


def test_a_scan_that_bears_a_stamp_is_listed_as_scanned(loaded, without_ocr):
    corpus, [note] = loaded("a.pdf", pdf(("Cover", False), (STAMP, True), ("", True)))
    assert note.startswith("a.pdf: 2 scanned page(s) with no text layer (2, 3)") and STAMP in corpus.text


@needs_ocr
def test_a_scanned_page_is_recognised_with_a_warning(loaded):
    corpus, [note] = loaded("a.pdf", pdf(("Cover", False), (STAMP, True)))
    lines = corpus.text.splitlines()
    assert corpus.place(lines.index("| Riga | 4 | 22.00 |") + 1).page == 2
    assert "1 page(s) (2) was recognised by OCR" in note and corpus.sources[0].warnings


@needs_ocr
def test_a_picture_is_recognised_with_a_warning(loaded):
    corpus, [note] = loaded("a.png", png())
    assert "| Oslo | 3 | 15.50 |" in corpus.text and "OCR" in note


def test_an_answer_from_a_file_with_unread_scans_carries_the_warning(tmp_path, without_ocr):
    (tmp_path / "a.pdf").write_bytes(pdf(("The fee is 15 dollars.", False), ("", True)))
    (tmp_path / "b.txt").write_text("The toll is 7 dollars.")

    def ask(word):
        model = ScriptedModel([fenced(f"FINAL(number(grep('{word}')))")])
        return analyze(f"What is the {word}?", tmp_path, model)

    fee, toll = ask("fee"), ask("toll")
    assert (fee.value, toll.value, toll.warnings) == (15, 7, []) and "a.pdf: 1 scanned" in fee.warnings[0]
