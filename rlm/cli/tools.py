"""`rlm tools`."""

import json

import click

from rlm.tool_docs.schemas import json_schemas, utcp_manual
from rlm.tool_docs.stubs import stubs

_AS_JSON = {"json-schema": json_schemas, "utcp": utcp_manual}


@click.command("tools")
@click.option("--format", "form", type=click.Choice(["python", *_AS_JSON]), help="Default: python.")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json-schema.")
def command(form: str | None, as_json: bool) -> None:
    """Print the sandbox's tools as Python stubs, as JSON Schema, or as a UTCP manual."""
    form = form or ("json-schema" if as_json else "python")
    click.echo(stubs() if form == "python" else json.dumps(_AS_JSON[form](), indent=2))
