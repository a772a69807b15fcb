"""Many files as an indented tree, of which only as much is shown as there is room for."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice, zip_longest

from rlm.repl.shortening import several
from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.found import clip

NAME_CHARS = 80


class FileTree:
    """`entries` are files and folders, most relevant first. A folder's name ends in a slash."""

    def __init__(self, corpus: Corpus, ranked_files: Sequence[int], most: int) -> None:
        self._corpus = corpus
        self._files_in = Counter(folder for source in corpus.sources for folder in _folders(source.name))
        folders = sorted(self._files_in, key=lambda name: (name.count("/"), -self._files_in[name]))
        files = [corpus.sources[at].name for at in ranked_files]
        self.entries = list(islice(filter(None, chain.from_iterable(zip_longest(files, folders))), most))

    def lines(self, count: int) -> list[str]:
        """The first `count` entries with the folders above them, then the number of files left out."""
        chosen = set(self.entries[:count])
        chosen |= {folder for name in chosen for folder in _folders(name)}
        lines = [self.line(name) for name in sorted(chosen, key=lambda name: name.split("/"))]
        left = len(self._corpus.sources) - len(chosen - self._files_in.keys())
        return [*lines, f"(+{left:,} more)"] if left else lines

    def line(self, name: str) -> str:
        *above, own = name.removesuffix("/").split("/")
        start = "  " * len(above) + " ".join(clip(own, width=NAME_CHARS).split())
        if name in self._files_in:
            return f"{start}/ ({several(self._files_in[name], 'file')})"
        first, last = self._corpus.span(name)
        return f"{start} ({several(last - first + 1, 'line')})"


def _folders(name: str) -> list[str]:
    return [name[: at + 1] for at, character in enumerate(name) if character == "/"]
