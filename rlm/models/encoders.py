"""Three small models: one embeds text in 50 languages, one rates an English passage for a question, and one
marks the answer in it."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from rlm.errors import RLMError

if TYPE_CHECKING:
    from rlm.models.bert import Encoder

EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
EXTRACTOR = "deepset/tinyroberta-squad2"
FILES = ("config.json", "tokenizer.json", "model.safetensors")
# The lengths that they were trained on.
_MAX_TOKENS = {EMBEDDER: 128, RERANKER: 256, EXTRACTOR: 512}


def encoder(repo: str, notify: Callable[[str], object] | None = None) -> "Encoder | None":
    """The model if it is on the disk. With `notify`, it is fetched if need be, and None means that failed."""
    from huggingface_hub import try_to_load_from_cache

    paths = [try_to_load_from_cache(repo, name) for name in FILES]
    if all(isinstance(path, str) for path in paths):
        return _loaded(Path(str(paths[0])).parent, _MAX_TOKENS[repo])
    if notify is None:
        return None
    from rlm.models.embedded.fetch import fetch_files

    try:
        return _loaded(fetch_files(repo, FILES, notify), _MAX_TOKENS[repo])
    except RLMError as error:
        notify(f"Going on without {repo}. {error}")
        return None


@cache
def _loaded(folder: Path, max_tokens: int) -> "Encoder":
    from rlm.models.bert import Encoder

    return Encoder(folder, max_tokens)
