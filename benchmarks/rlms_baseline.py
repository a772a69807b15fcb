"""The `rlms` package on the default embedded model, graded as `rlm eval` grades.

    python -m venv PEER && PEER/bin/pip install rlms==0.1.3
    unshare -rn sh -c 'ip link set lo up &&
        python -m benchmarks.rlms_baseline PEER/bin/python TASKS.jsonl ID,ID'

`rlms` runs the model's code unconfined, so this refuses to start where there is a network. It reads no
binary formats, so it is given the text that our loader makes.
"""

import argparse
import json
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import xllamacpp

from rlm.ingest.loader import load
from rlm.lab.grading import Expected, matches
from rlm.models.embedded.catalog import cached_default

PEER = """
import json, sys
from rlm import RLM
job = json.load(sys.stdin)
backend = {"model_name": "local", "base_url": job["address"] + "/v1", "api_key": "none"}
sampling = {"temperature": 0, "max_tokens": job["reply_tokens"]}
limits = {"max_iterations": job["turns"], "sampling_args": sampling, "sub_sampling_args": sampling}
engine = RLM("openai", backend, **limits)
done = engine.completion(job["text"], root_prompt=job["question"])
[usage] = done.usage_summary.model_usage_summaries.values()
tokens = {"input": usage.total_input_tokens, "output": usage.total_output_tokens}
print(json.dumps({"answer": done.response, **tokens}))
"""


def serve() -> xllamacpp.Server:
    params = xllamacpp.CommonParams()
    params.model.path = str(cached_default().path)
    params.hostnames, params.n_ctx, params.n_parallel, params.verbosity = ["127.0.0.1"], 8192, 1, 0
    # Else llama.cpp refuses the peer's last request, which ends in two assistant messages.
    params.prefill_assistant = False
    return xllamacpp.Server(params)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("tasks", type=Path)
    parser.add_argument("ids")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--reply-tokens", type=int, default=160)
    options = parser.parse_args()
    if [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))]:
        parser.error("there is a network: run it under `unshare -rn`")
    server = serve()
    for task in map(json.loads, options.tasks.read_text().splitlines()):
        if task["id"] not in options.ids.split(","):
            continue
        text = load([options.tasks.parent / name for name in task["files"]]).corpus.text
        job = {"address": server.listening_address, "text": text, "question": task["question"]}
        job |= {"turns": options.turns, "reply_tokens": options.reply_tokens}
        started = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            command = [options.python, "-c", PEER]
            run = subprocess.run(
                command, input=json.dumps(job), capture_output=True, text=True, cwd=folder, env={}
            )
        if run.returncode:
            outcome = {"outcome": "failed", "error": run.stderr.strip().splitlines()[-1]}
        else:
            outcome = json.loads(run.stdout.splitlines()[-1])
            outcome["outcome"] = "right" if matches(Expected(**task), outcome["answer"]) else "wrong"
        print(
            json.dumps({"id": task["id"], "seconds": round(time.monotonic() - started), **outcome}),
            flush=True,
        )


if __name__ == "__main__":
    main()
