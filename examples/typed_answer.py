"""Get the answer as a pydantic object, and lend the model's code a function of your own.

This needs a model that writes free Python well: set RLM_MODEL to one of 7B parameters or more.
"""

from pydantic import BaseModel

import rlm

INVOICES = """\
customer,amount,currency
Alder,1000,USD
Birch,950,EUR
Cedar,700,GBP
"""


class Payer(BaseModel):
    name: str
    euros: float


def to_euros(amount: float, currency: str) -> float:
    """Convert an amount at our bookkeeping rates."""
    return amount * {"EUR": 1.0, "USD": 0.9, "GBP": 1.2}[currency]


invoices = rlm.Document(INVOICES, name="invoices.csv")
result = rlm.analyze("Who paid the most, in euros?", invoices, schema=Payer, tools=[to_euros])

if result.answer is None:
    raise SystemExit(f"No answer ({result.status}). {' '.join(result.reasons)}")
print(repr(Payer.model_validate(result.value)))
