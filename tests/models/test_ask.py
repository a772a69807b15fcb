"""`rlm ask`, through real litellm, to a loopback server."""

import json

from click.testing import CliRunner

from benchmarks.mock_provider import Answer, closed_url
from rlm.cli import main
from tests.support.scripts import ANSWER, QUESTION, TEXT, TOTAL, fenced


def ask(url):
    arguments = ["ask", QUESTION, "-", "--model", "openai/mock", "--api-base", url, "--json"]
    return CliRunner().invoke(main, arguments, input=TEXT, catch_exceptions=False)


def test_an_answer_after_an_empty_and_a_cut_off_reply(serve):
    server = serve([Answer(None), Answer(fenced("FINAL(len(context))"), finish="length"), ANSWER])
    done = ask(server.url)
    result = json.loads(done.stdout)
    assert (done.exit_code, result["value"], result["usage"]["calls"]) == (0, TOTAL, 3)


def test_an_unreachable_server_ends_in_one_line():
    done = ask(closed_url())
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (1, "", 1)
