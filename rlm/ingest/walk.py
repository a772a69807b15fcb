"""From the paths that a user names to the files behind them."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rlm.errors import RLMError
from rlm.ingest import limits

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

STDIN = "-"

# Each .gitignore in force, outermost first, with its folder as a prefix of absolute paths.
Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]


class InputFile(NamedTuple):
    """A file and its short name. A `named` file was given by the user, not met in a folder."""

    path: Path
    name: str
    named: bool


def expand(paths: Iterable[str | os.PathLike[str]]) -> tuple[list[Path], list[str]]:
    """The files at or under `paths`, each once, and a line for everything that was left out."""
    found, skipped = find(paths)
    return [file.path for file in found], skipped


def find(paths: Iterable[str | os.PathLike[str]]) -> tuple[list[InputFile], list[str]]:
    found: dict[str, InputFile] = {}
    skipped: list[str] = []
    for given in paths:
        for real_path, file in _files(os.fspath(given), skipped):
            if file.named or real_path not in found:
                found[real_path] = file
            if len(found) > limits.MAX_FILES:
                raise RLMError(
                    f"{given}: over the limit of {limits.MAX_FILES:,} files; name a smaller folder"
                )
    return list(found.values()), skipped


def _files(given: str, skipped: list[str]) -> Iterator[tuple[str, InputFile]]:
    path = Path(given)
    if given == STDIN:
        yield STDIN, InputFile(path, "stdin", named=True)
    elif not os.path.exists(given):
        raise RLMError(f"{given[:200]!r}: no such file or folder")
    elif path.is_dir():
        root = path.resolve()
        for name in _walk(root, skipped):
            yield os.path.join(root, name), InputFile(path / name, name, named=False)
    else:
        # Path("./-") drops the dot, and would then mean standard input.
        file = path.absolute() if str(path) == STDIN else path
        yield os.path.realpath(path), InputFile(file, path.name, named=True)


def _walk(root: Path, skipped: list[str]) -> Iterator[str]:
    """The names of the files under `root`, relative to it: a folder's own files, then its subfolders'."""
    pending = [("", _inherited_rules(root))]
    while pending:
        prefix, rules = pending.pop()
        try:
            rules += _rules_in(root / prefix)
            with os.scandir(root / prefix) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            skipped.append(f"{prefix or root}: {error.strerror}")
            continue
        folders = []
        for entry in entries:
            slash = "/" if entry.is_dir(follow_symlinks=False) else ""
            name = prefix + entry.name + slash
            if entry.name.startswith("."):
                skipped.append(f"{name}: hidden")
            elif _ignored(entry.path + slash, rules):
                skipped.append(f"{name}: listed in .gitignore")
            elif entry.is_symlink():
                skipped.append(f"{name}: a link, not followed")
            elif slash:
                folders.append((name, rules))
            elif entry.is_file():
                yield name
            else:
                skipped.append(f"{name}: not a regular file")
        pending += reversed(folders)


def _rules_in(folder: Path) -> Rules:
    file = folder / ".gitignore"
    if file.is_symlink() or not file.is_file():
        return ()
    from pathspec import GitIgnoreSpec  # Slow to import, and seldom needed.

    try:
        spec = GitIgnoreSpec.from_lines(file.read_text("utf-8-sig", "replace").splitlines())
    except ValueError as error:
        raise RLMError(f"{file}: {error}") from error
    return ((os.path.join(folder, ""), spec),)


def _inherited_rules(root: Path) -> Rules:
    """The rules of the repository around `root`, unless they ignore `root`, which the user asked for."""
    rules: Rules = ()
    folder = root
    while not os.path.exists(folder / ".git"):
        if folder == folder.parent:
            return ()
        folder = folder.parent
        rules = _rules_in(folder) + rules
    return () if _ignored(f"{root}/", rules) else rules


def _ignored(path: str, rules: Rules) -> bool:
    for prefix, spec in reversed(rules):
        verdict = spec.check_file(path.removeprefix(prefix)).include
        if verdict is not None:
            return verdict
    return False
