"""Ask where something is in a folder of source code. The answer is a place that an editor can open.

It needs a model that writes Python, which the default does not. For instance:

    RLM_MODEL=ollama_chat/qwen2.5-coder:7b python examples/source_folder.py
"""

from pathlib import Path

import rlm

tools = Path(__file__).parent.parent / "tools"
result = rlm.analyze("Where is the class Corpus defined? Answer as file:line.", tools)

if result.answer is None:
    raise SystemExit(f"No answer ({result.status}). {' '.join(result.reasons)}")
print(result.answer)
for cited in result.evidence:
    print(f"{cited.source}:{cited.line}: {cited.quote}")
