"""The tools as a Python stub file, with the classes that they return."""

import dis
import inspect
import re
import textwrap
from collections.abc import Iterator
from typing import Any, get_args, get_type_hints

from rlm import subcalls
from rlm_sandbox.guards import ALWAYS_CHECKED
from rlm_tools.documents.corpus import Corpus
from rlm_tools.toolbox import ToolDoc, tools_for

_PREAMBLE = '''"""What a cell in the rlm sandbox can use without importing it."""

import datetime
from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence
from typing import Any, Literal, NoReturn

context: str
documents: Mapping[str, str]
memory: list[Any]

def FINAL(value: Any, *, cite: Any = None) -> NoReturn:
    """End the run with this answer. None means that the files do not hold it.

    cite: the hits, rows, passages or line numbers that decide it.
    """

def FINAL_VAR(name: str) -> NoReturn:
    """End the run with the value of the variable of this name."""'''
_SHOWN_DUNDERS = ("__len__", "__iter__")


def stubs() -> str:
    classes: dict[type, str] = {}
    functions = []
    for name, tool in tools_for(Corpus([])).items():
        doc = ToolDoc.of(name, tool)
        if isinstance(tool, type):
            functions.append(_function(doc._replace(signature=doc.signature.replace("-> None", "-> Any"))))
        else:
            _add_classes(get_type_hints(tool)["return"], classes)
            functions.append(_function(doc))
    for doc in subcalls.subcall_docs():
        functions.append(_function(doc._replace(signature=f"{doc.signature} -> Any")))
    return "\n\n".join([_PREAMBLE, *functions, *classes.values()])


def _function(doc: ToolDoc) -> str:
    return f"def {doc.name}{doc.signature}:\n{_indented(_docstring(doc.doc))}"


def _add_classes(annotation: object, classes: dict[type, str]) -> None:
    """Every class of ours that `annotation` names, and those that their members name."""
    for argument in get_args(annotation):
        _add_classes(argument, classes)
    if isinstance(annotation, type) and _is_ours(annotation) and annotation not in classes:
        classes[annotation] = ""
        bases = "(str)" if issubclass(annotation, str) else ""
        docstring = _docstring(inspect.getdoc(annotation) or "")
        body = [docstring, *_attributes(annotation, classes), *_methods(annotation, classes)]
        classes[annotation] = f"class {annotation.__name__}{bases}:\n" + _indented("\n".join(body))


def _attributes(owner: type, classes: dict[type, str]) -> Iterator[str]:
    for name, kind in (_assigned_by(owner) | get_type_hints(owner)).items():
        if not name.startswith("_"):
            _add_classes(kind, classes)
            yield f"{name}: {inspect.formatannotation(kind)}"


def _methods(owner: type, classes: dict[type, str]) -> Iterator[str]:
    members: dict[str, Any] = {}
    for base in filter(_is_ours, reversed(owner.__mro__)):
        members |= vars(base)
    for name, member in members.items():
        function = getattr(member, "fget", None) or getattr(member, "func", member)
        if name in ALWAYS_CHECKED:  # A cell is refused these.
            continue
        if name == "__getitem__":
            yield "def __getitem__(self, key: Any) -> Any: ..."
        elif inspect.isfunction(function) and (name in _SHOWN_DUNDERS or not name.startswith("_")):
            _add_classes(get_type_hints(function).get("return"), classes)
            doc = ToolDoc.of(name, function)
            # A docstring inherited from a built-in method is of no use.
            doc = doc if function.__doc__ else doc._replace(doc="")
            yield ("" if function is member else "@property\n") + _function(doc)


def _assigned_by(owner: type) -> dict[str, Any]:
    """The attributes that `__init__` sets, each with the type of its namesake among the arguments."""
    if not (init := vars(owner).get("__init__")):
        return {}
    names = [step.argval for step in dis.get_instructions(init) if step.opname == "STORE_ATTR"]
    return {name: get_type_hints(init).get(name, Any) for name in names}


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("rlm_tools.")


def _docstring(text: str) -> str:
    escaped = re.sub(r'\\|"(?="|$)', r"\\\g<0>", text)
    return textwrap.fill(f'"""{escaped}"""', 100, break_long_words=False) if text else "..."


def _indented(text: str) -> str:
    return textwrap.indent(text, "    ")
