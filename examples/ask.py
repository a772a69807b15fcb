"""Ask one question of a file, and show the lines and the code behind the answer.

It uses the embedded model, unless RLM_MODEL or rlm.toml names another. So do the other examples.
"""

from pathlib import Path

import rlm

report = Path(__file__).parent.parent / "fixtures" / "scattered-data.txt"
result = rlm.analyze("What is the total sales amount across all regions?", report)

if result.answer is None:
    raise SystemExit(f"No answer ({result.status}). {' '.join(result.reasons)}")
print(result.answer)
for cited in result.evidence:
    print(f"{cited.source}:{cited.line}: {cited.quote}")
print(result.code)
