"""`POST /v1/tag` under wrk, beside Starlette with rjieba and fastText.

python -m benchmarks.serving HEADLINES ARTICLES [--seconds 10]
"""

import argparse
import hmac
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import psutil

from benchmarks.corpora import read_rows, split_file, whole_text, write_rows
from benchmarks.peers.stacks import STACKS
from benchmarks.processes import run
from benchmarks.rig import TAGTIDE, Rig, rows_of, wait_until

TOKEN = "benchmark"
_BODIES_IN_TURN = """
local requests, at = {}, 0
function init(arguments)
  local headers = {Authorization = "Bearer " .. arguments[2]}
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", "/v1/tag", headers, body)
  end
end
function request() at = at % #requests + 1 return requests[at] end
function done(run, latency)
  io.write(string.format("RESULT %d %d %d %d\\n", run.requests, run.duration,
    latency:percentile(99), run.errors.status + run.errors.timeout))
end
"""


def serve_peer(model, port):
    """With the same server, the same JSON library and a token, and nothing else."""
    import msgspec
    import uvicorn
    from starlette.applications import Starlette
    from starlette.responses import Response
    from starlette.routing import Route

    predict = STACKS["fasttext"].load(model)

    async def tag(request):
        if not hmac.compare_digest(request.headers["authorization"], f"Bearer {TOKEN}"):
            return Response(status_code=401)
        rows = msgspec.json.decode(await request.body())["documents"]
        pairs = zip(rows, predict(list(map(whole_text, rows))), strict=True)
        tags = [{"id": row["id"], "label": label, "score": score} for row, (label, score) in pairs]
        return Response(msgspec.json.encode({"tags": tags}), media_type="application/json")

    app = Starlette(routes=[Route("/v1/tag", tag, methods=["POST"])])
    options = {"access_log": False, "log_level": "error", "proxy_headers": False}
    uvicorn.run(app, port=int(port), loop="uvloop", http="httptools", **options)


@contextmanager
def listening(command):
    """Runs the command with a free port as its last argument."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    variables = os.environ | {"TAGTIDE_TOKEN": TOKEN, "TAGTIDE_LOG_LEVEL": "error"}
    arguments = list(map(str, [*command, port]))
    with psutil.Popen(arguments, env=variables, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: process.net_connections() and _answers(port), pause=0.2)
            yield process, f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def _answers(port):
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
        return connection.recv(1)


def load(process, url, bodies, callers, seconds):
    """Requests a second, the server's CPU seconds for each, and the p99 in milliseconds."""
    script = bodies.with_suffix(".lua")
    script.write_text(_BODIES_IN_TURN)
    for length in (1, seconds):  # the first warms it up
        before = sum(process.cpu_times()[:2])
        options = ["-t1", f"-c{callers}", f"-d{length}s", "--timeout", "30s", "-s", script]
        output = run(["wrk", *options, url, "--", bodies, TOKEN]).output
    count, microseconds, p99, errors = map(int, re.search("RESULT (.*)", output)[1].split())
    if errors:
        raise SystemExit(f"{errors} requests failed")
    return count / microseconds * 1e6, (sum(process.cpu_times()[:2]) - before) / count, p99 / 1000


def compare(corpus, batch, callers, seconds, folder):
    train = write_rows(folder / "train.jsonl", islice(read_rows(split_file(corpus, "train")), 5000))
    rows, bodies, rig = rows_of(corpus), folder / "bodies", Rig(folder, corpus)
    requests = ({"documents": list(islice(rows, batch))} for _ in range(2000 // batch))
    bodies.write_text("".join(json.dumps(each, ensure_ascii=False) + "\n" for each in requests))
    try:
        run(STACKS["fasttext"].train_command(train, folder / "peer"))
        for step in (["learn", train], ["retrain"], ["models", "export", folder / "model"]):
            run(rig.command(*step))
        peer = "import sys, benchmarks.serving as s; s.serve_peer(*sys.argv[1:])"
        servers = {
            "rjieba, fastText": [sys.executable, "-c", peer, folder / "peer"],
            "tagtide, a file": [*TAGTIDE, "serve", "--model", folder / "model", "--port"],
            "tagtide, live": [*rig.command("serve"), "--port"],
        }
        for name, command in servers.items():
            with listening(command) as (process, url):
                for count in callers:
                    rate, cpu, p99 = load(process, url, bodies, count, seconds)
                    figures = f"{rate * batch:,.0f} | {cpu / batch * 1e6:,.0f} | {p99:.1f}"
                    print(f"| {corpus.name} | {batch} | {count} | {name} | {figures} |", flush=True)
    finally:
        rig.kill_server()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headlines", type=Path)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--seconds", type=int, default=10)
    given = parser.parse_args()
    print("| Corpus | Batch | Callers | Server | Documents/s | CPU µs each | p99 ms |")
    print("|---|---|---|---|---|---|---|")
    for corpus, batch, callers in ((given.headlines, 1, (1, 16)), (given.articles, 100, (2,))):
        with tempfile.TemporaryDirectory() as folder:
            compare(corpus, batch, callers, given.seconds, Path(folder))


if __name__ == "__main__":
    main()
