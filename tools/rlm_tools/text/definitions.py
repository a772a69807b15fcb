"""The classes and functions of source code, as tree-sitter's grammars find them through ast-grep."""

from collections.abc import Iterator
from os.path import splitext
from typing import TYPE_CHECKING, NamedTuple

from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# A larger file is generated or minified, and its tree would take a hundred times its size.
MAX_PARSED_BYTES = 2_000_000


class Language(NamedTuple):
    """`classes` and `functions` are the grammar's names for the nodes that define them."""

    name: str
    suffixes: str
    classes: str
    functions: str


_SCRIPT_FUNCTIONS = "function_declaration generator_function_declaration method_definition"
_SCRIPT_FUNCTIONS += " arrow_function function_expression"
_TYPES = "class_declaration abstract_class_declaration interface_declaration enum_declaration"
_C_TYPES = "struct_specifier union_specifier enum_specifier"
_LANGUAGES = (
    Language("python", ".py .pyi", "class_definition", "function_definition"),
    Language("javascript", ".js .jsx .mjs .cjs", "class_declaration", _SCRIPT_FUNCTIONS),
    Language("typescript", ".ts .mts .cts", _TYPES, _SCRIPT_FUNCTIONS),
    Language("tsx", ".tsx", _TYPES, _SCRIPT_FUNCTIONS),
    Language("go", ".go", "type_spec", "function_declaration method_declaration"),
    Language("rust", ".rs", "struct_item enum_item trait_item impl_item", "function_item"),
    Language(
        "java",
        ".java",
        "class_declaration interface_declaration enum_declaration record_declaration",
        "method_declaration constructor_declaration",
    ),
    Language(
        "csharp",
        ".cs",
        "class_declaration interface_declaration enum_declaration record_declaration struct_declaration",
        "method_declaration constructor_declaration",
    ),
    Language("c", ".c", _C_TYPES, "function_definition"),
    Language("cpp", ".h .cc .cpp .cxx .hh .hpp", f"class_specifier {_C_TYPES}", "function_definition"),
    Language("ruby", ".rb", "class module", "method singleton_method"),
    Language(
        "php",
        ".php",
        "class_declaration interface_declaration trait_declaration enum_declaration",
        "function_definition method_declaration",
    ),
    Language("kotlin", ".kt .kts", "class_declaration object_declaration", "function_declaration"),
    Language("swift", ".swift", "class_declaration protocol_declaration", "function_declaration"),
    Language("scala", ".scala", "class_definition object_definition trait_definition", "function_definition"),
    Language("bash", ".sh .bash", "", "function_definition"),
)
_BY_SUFFIX = {suffix: language for language in _LANGUAGES for suffix in language.suffixes.split()}


class Definition(NamedTuple):
    """Lines count from 1 within the file."""

    name: str
    kind: str
    level: int
    first: int
    last: int


def language_of(source: Source) -> Language | None:
    return _BY_SUFFIX.get(splitext(source.name.lower())[1]) if source.kind == "text" else None


def load_parser(corpus: Corpus) -> None:
    """Import the parser now, since a confined sandbox cannot. It is slow, so only if there is source code."""
    if any(map(language_of, corpus.sources)):
        import ast_grep_py  # noqa: F401


def definitions(source: Source, language: Language) -> Iterator[Definition]:
    """In order, each before those inside it."""
    from ast_grep_py import SgRoot

    classes = language.classes.split()
    root = SgRoot(source.data.decode(), language.name).root()
    open_ends: list[int] = []
    for node in root.find_all(any=[{"kind": kind} for kind in (*classes, *language.functions.split())]):
        if not (name := _name(node)):
            continue
        start, end = node.range().start, node.range().end
        while open_ends and open_ends[-1] <= start.index:
            open_ends.pop()
        open_ends.append(end.index)
        # An annotation above belongs to the node, but people cite the line that has the name.
        first = name.range().start.line + 1
        kind = "class" if node.kind() in classes else "function"
        last = max(first, end.line + 1 if end.column else end.line)
        yield Definition(" ".join(name.text().split()), kind, len(open_ends), first, last)


def _name(node: "SgNode") -> "SgNode | None":
    """The node that names a definition. None for a callback, or a mere mention such as `struct stat *s`."""
    if node.kind() in ("arrow_function", "function_expression"):
        holder = node.parent()
        if holder is None or holder.kind() in ("arguments", "call_expression"):
            return node.field("name")
        return next(filter(None, map(holder.field, ("name", "property", "key", "left"))), None)
    if node.kind().endswith("_specifier") and not node.field("body"):
        return None
    if node.kind() == "impl_item":
        return node.field("type")
    if inner := node.field("declarator"):
        # In C the name lies inside the pointers and the list of parameters.
        while deeper := inner.field("declarator") or _referent(inner):
            inner = deeper
        return inner
    identifiers = (child for child in node.children() if child.kind().endswith("identifier"))
    return node.field("name") or next(identifiers, None)


def _referent(node: "SgNode") -> "SgNode | None":
    return node.children()[-1] if node.kind() == "reference_declarator" else None
