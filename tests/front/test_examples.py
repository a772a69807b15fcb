import inspect
import runpy
from pathlib import Path

import pytest

from rlm.models.profiles import profile_for
from rlm.testing import ScriptedModel
from rlm_tools.documents.corpus import Corpus
from tests.support.scripts import fenced

EXAMPLES = Path(__file__).parents[2] / "examples"
# The cells that a model would write, and what the example must then print.
SCRIPTS = {
    "ask.py": (["FINAL(total(grep('SALES_DATA_')))"], ["13000000\n", "SALES_DATA_WEST"]),
    "follow_up.py": (
        [
            "rows = table(); FINAL(rows.top('parcels')[0]['carrier'])",
            "FINAL(rows.where('carrier', '=', 'Heron').sum('parcels'))",
        ],
        ["day? Heron\n", "all? 263\n"],
    ),
    "typed_answer.py": (
        [
            "euros, name = max((to_euros(r['amount'], r['currency']), r['customer']) for r in table())\n"
            "FINAL({'name': name, 'euros': euros})"
        ],
        ["Payer(name='Birch', euros=950.0)"],
    ),
    "source_folder.py": (
        ["""hit = grep(r"^class Corpus\\b", source="*.py")[0]\nFINAL(f"{hit.source}:{hit.source_line}")"""],
        [f"rlm_tools/documents/corpus.py:{inspect.getsourcelines(Corpus)[1]}\n"],
    ),
    "mcp_client.py": (["raise ValueError('no model is called')"], ["5 hits", "FINAL: 13000000"]),
}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_an_example_runs(name, monkeypatch, capfd):
    cells, printed = SCRIPTS[name]
    model = ScriptedModel(list(map(fenced, cells)))
    monkeypatch.setattr("rlm.models.roles.resolve_model", lambda *_: (model, profile_for(model.name)))
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    output = capfd.readouterr().out
    assert all(text in output for text in printed), output
