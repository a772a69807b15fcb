import gzip
import io
import json
import sys
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlm.errors import RLMError
from rlm.ingest.decoding import CHUNK
from rlm.ingest.loader import Document, load

WESTERN = "name;city;fee\nJosé Muñoz;São Paulo;£5\nRenée Müller;Zürich;€7\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((WESTERN, each) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        ("café\n", "latin-1"),
        ("item,price\nTea,£5\nJam,£7\n", "cp1252"),
        ("id,name\n" + "1,Bob\n" * 20_000 + "2,Muñoz\n", "cp1252"),
        ("Product,Price\n" + "Widget,£5.00\nGadget,£7.50\nSprocket,£12.00\n" * 5, "cp1252"),
        ("id,name\n" + "1,Bob\n" * 20_000 + "2,Le café était fermé à cause de la fête\n" * 9, "cp1252"),
        ("Привет, как дела сегодня вечером\n", "cp1251"),
        ("こんにちは世界、今日は晴れです\n", "shift_jis"),
        ("今天天气很好，我们去公园\n", "gbk"),
    ],
    ids=lambda value: value[:9],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_text(loaded, text, encoding, line_end):
    assert (
        loaded("a.log", text.replace("\n", line_end).encode(encoding)).corpus.sources[0].data == text.encode()
    )


def test_a_line_end_may_lie_across_two_chunks(loaded):
    lines = ["x" * (CHUNK - 1), "é" * CHUNK, "", "end"]
    assert loaded("a.log", "\r\n".join(lines).encode()).corpus.sources[0].data == "\n".join(lines).encode()


def test_a_stray_byte_does_not_garble_a_utf8_log(loaded):
    text = loaded("a.log", "héllo ✓\n".encode() * 20 + b"cut \xe2\n").corpus.text
    assert text.splitlines()[-2:] == ["héllo ✓", "cut \\xe2"]


def test_a_guess_at_a_code_page_is_named(loaded):
    [note] = loaded("a.txt", WESTERN.encode("cp1252")).skipped
    assert "read as Windows-1252" in note and not loaded("b.txt", WESTERN.encode("utf-16")).skipped


@pytest.mark.parametrize(
    "start", ["\x1b[31mERROR\x1b[0m\n" * 9, "1,Bob\n" * 50_000], ids=["coloured", "long"]
)
def test_a_byte_of_an_unknown_code_page_stays_visible_with_a_note(loaded, start):
    corpus, [note] = loaded("a.log", f"{start}café\n".encode("latin-1"))
    assert corpus.text == f"{start}caf\\xe9\n" and "not UTF-8" in note


@pytest.mark.parametrize("text", ["\x1b[31mERROR\x1b[0m\n" * 9, "MZ,5\nAT,7\n", "ok\n" + "\0" * 99])
def test_utf8_is_text_whatever_it_holds(loaded, text):
    corpus, notes = loaded("a.log", text)
    assert corpus.sources[0].data == text.encode() and not notes


def test_a_stray_zero_byte_is_not_taken_for_utf16(loaded):
    assert loaded("a.txt", "Zürich\0\nis calm.\n").corpus.text == "Zürich\0\nis calm.\n"


def test_accents_are_joined_to_their_letters(loaded):
    assert loaded("a.txt", "Zu\u0308rich\n").corpus.text == "Z\xfcrich\n"


def test_content_tells_json_from_json_lines(loaded):
    assert loaded("a.jsonl", '[\n{"a": 1}\n]').corpus.sources[0].kind == "json"
    assert loaded("a.json", '{"a": 1}\n{"a": 2}').corpus.sources[0].kind == "jsonl"


@pytest.mark.parametrize("name", ["a.txt", "a.json", "a.html"])
def test_an_empty_file_is_an_error_unless_others_have_text(loaded, tmp_path, name):
    with pytest.raises(RLMError, match=f"{name}: the file is empty"):
        loaded(name, " \n")
    assert len(load([tmp_path / name, Document("text")]).corpus.sources) == 2


def test_binary_data_is_refused(loaded):
    with pytest.raises(RLMError, match=r"a\.bin: binary data"):
        loaded("a.bin", bytes(range(256)) * 8)


def test_gzip_takes_the_format_of_what_it_holds(loaded):
    source = loaded("a.CSV.gz", gzip.compress(b"a,b\r\n") + gzip.compress(b"1,2\r\n")).corpus.sources[0]
    assert (source.kind, source.data) == ("csv", b"a,b\n1,2\n")


def test_truncated_gzip_is_named(loaded):
    with pytest.raises(RLMError, match="truncated gzip"):
        loaded("a.gz", gzip.compress(b"line\n" * 99)[:-9])


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("name,age\nAnn,3\nBo,4\n", "csv"),
        ("Stock\n\nname\tNo.\t2024\nAnn\t3\t1\nBo\t4\t2\n", "csv"),
        ("name|age\nAnn|3\nBo|4\n", "csv"),
        ("5.1,3.5,1.4,red\n" * 3, "csv"),
        ("Order 7 cost $1,200\n" * 3, "text"),
        ("We paid $1,200 today.\n" * 3, "text"),
        ('[{"a": 1}, {"a": 2}]', "json"),
        ('{"a": 1}\n{"a": 2}\n', "jsonl"),
        ("<!DOCTYPE html><p>Hello", "markdown"),
        ("[Mon 10:00] up\n[Mon 10:01] down\n", "text"),
        ("2024-01-01 10:00:00,123 up\n" * 4, "text"),
    ],
)
def test_standard_input_is_known_by_its_content(monkeypatch, text, kind):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    source = load("-").corpus.sources[0]
    assert (source.name, source.kind) == ("stdin", kind)


def test_documents_keep_their_text_and_get_distinct_names():
    sources = load([Document("a\r\nb"), Document("\0é")]).corpus.sources
    assert [(each.name, each.data.decode()) for each in sources] == [
        ("document", "a\nb"),
        ("document (2)", "\0é"),
    ]


def test_minified_json_gets_a_record_a_line_and_cites_the_line_in_the_file(loaded):
    corpus = loaded("a.json", '{"meta":{"n":2},"rows":[{"v":1.10,"t":"é]},"},{"v":[2]}]}').corpus
    assert corpus.text.split("\n") == [
        "{",
        '"meta":{"n":2},',
        '"rows":[',
        '{"v":1.10,"t":"é]},"},',
        '{"v":[2]}',
        "]",
        "}",
    ]
    assert corpus.place(5).line == 1


@pytest.mark.parametrize("text", ['{"a":[{"b":1},{"b"', '{\n  "a": [1]\n}\n', "7"])
def test_other_json_stays_as_it_is(loaded, text):
    assert loaded("a.json", text).corpus.sources[0].data == text.encode()


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.recursive(
        st.none() | st.integers() | st.text('"\\[]{},: é\n'),
        lambda inner: st.lists(inner) | st.dictionaries(st.text('"\\[a'), inner),
        max_leaves=12,
    )
)
def test_laying_out_json_only_adds_line_breaks(value):
    text = json.dumps(value, ensure_ascii=False)
    laid_out = load(Document(text, name="a.json")).corpus.text
    assert json.loads(laid_out) == value
    assert laid_out.replace("\n", "") == text


@pytest.mark.parametrize("encoding", ["quoted-printable", "base64"])
@pytest.mark.parametrize("kind", ["plain", "html"])
def test_an_email_is_decoded_and_its_attachments_are_named(loaded, encoding, kind):
    body = "As we agreed on the telephone last week, the amount that is due is €12,500 in all."
    message = EmailMessage()
    message["Subject"] = "Gebühr"
    message.set_content(body, subtype=kind, cte=encoding)
    message.add_attachment("a,b", filename="fees.csv")
    corpus = loaded("a.eml", bytes(message)).corpus
    assert {"Subject: Gebühr", body} <= set(corpus.text.splitlines())
    assert "fees.csv" in corpus.sources[0].warnings[0]


MAILBOX = "".join(
    f"From a@b.example Fri Mar  1 12:00:0{n} 2024\nSubject: =?UTF-8?B?R2Viw7xocg==?=\n"
    f"Content-Transfer-Encoding: quoted-printable\n\nFee {n} is 1,2=\n50.00\nFrom now on 12:00 counts\n\n"
    for n in range(3)
)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_message_of_a_mailbox_is_decoded(loaded, line_end):
    lines = loaded("a.mbox", MAILBOX.replace("\n", line_end).encode()).corpus.text.splitlines()
    assert [line for line in lines if line.startswith("Fee")] == [f"Fee {n} is 1,250.00" for n in range(3)]
    assert lines.count("Subject: Gebühr") == sum(line.startswith("From a@b") for line in lines) == 3


def test_an_odd_sender_or_a_broken_header_loses_no_message(loaded):
    text = MAILBOX.replace("a@b.example Fri Mar  1 12:00:01 2024", "MAILER-DAEMON\nX-A: =?utf-8?B?QUJDR?=")
    assert loaded("a.mbox", text).corpus.text.count(" is 1,250.00") == 3


def test_a_mailbox_too_large_to_convert_is_read_with_a_warning(loaded, monkeypatch):
    monkeypatch.setattr("rlm.ingest.formats.MAX_CONVERTED_BYTES", 100)
    corpus = loaded("a.mbox", MAILBOX).corpus
    assert "1,2=" in corpus.text and "too large to decode" in corpus.sources[0].warnings[0]


def test_rtf_is_said_to_be_read_with_its_markup(loaded):
    assert "save it as DOCX" in loaded("a.rtf", r"{\rtf1 caf\'e9}").corpus.sources[0].warnings[0]
