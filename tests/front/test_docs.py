"""The manual's output is real, and its links and paths lead somewhere."""

import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import click
import pytest

from rlm.cli import main
from rlm.config.options import Limits, Settings
from rlm.testing import Reply, ScriptedModel
from tests.front.support import rlm

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def guide_commands():
    """Each `rlm exec` of the guide, with the output that it shows."""
    for block in re.findall(r"```console\n(.*?)```", read("docs/guide.md"), re.S):
        for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, *output = example.splitlines()
            if command.startswith("rlm exec"):
                yield pytest.param(command, output, id=command)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", read(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(("command", "output"), list(guide_commands()))
def test_the_guide_shows_what_a_terminal_does(command, output, monkeypatch):
    monkeypatch.chdir(ROOT / "examples/files")
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda self: True)
    printed = rlm(*shlex.split(command)[1:]).output
    assert re.sub(r"\x1b\[[\d;]*m", "", printed).splitlines() == output


def test_the_picture_shows_what_is_printed_when_the_model_writes_its_query(monkeypatch):
    drawing = ElementTree.parse(ROOT / "docs/answer.svg")
    shown = "".join(text.text for text in drawing.iterfind(".//{*}text")).replace("\xa0", " ")
    command, *output = shown.splitlines()
    query = Reply(output[1].removeprefix("How: ").partition(", over ")[0], probability=0.9)
    model = ScriptedModel(["tally", "yes", query], name="tiny-1b")
    monkeypatch.setattr("rlm.models.resolve.open_embedded", lambda *_: model)
    monkeypatch.chdir(ROOT)
    assert rlm(*shlex.split(command)[2:]).output.splitlines() == output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", read(page), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_architecture_names_real_places_and_every_package():
    named = set(re.findall(r"`((?:rlm|tools|sandbox|tests)/[\w./]*)`", read("docs/architecture.md")))
    assert [path for path in named if not (ROOT / path).exists()] == []
    modules = [*ROOT.glob("rlm/*/__init__.py"), *ROOT.glob("tools/rlm_tools/*/__init__.py")]
    assert {f"{module.parent.relative_to(ROOT).as_posix()}/" for module in modules} <= named


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_that_is_shown_takes_its_flags(page):
    for name, words in re.findall(r"(?:^|`|\$ )rlm ([a-z]+) ([^`\n]*)", read(page), re.M):
        if command := main.get_command(click.Context(main), name):
            known = {flag for option in command.params for flag in option.opts + option.secondary_opts}
            assert set(re.findall(r"--[a-z][a-z-]*", words)) <= known | {"--help"}, f"rlm {name} {words}"


def test_the_reference_has_every_command_and_setting():
    named = set(re.findall(r"`(?:rlm )?(\w+)", read("docs/cli.md")))
    settings = {*Settings.model_fields, *Limits.model_fields} - {"limits"}
    assert {*main.list_commands(click.Context(main)), *settings} <= named
