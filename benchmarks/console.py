"""The console's pages on a large project, and a key press in review.

python -m benchmarks.console CORPUS [--labels 100000] [--topics 1000] [--tags 1000000]
"""

import argparse
import shutil
import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import median, quantiles

import requests
from playwright.sync_api import sync_playwright

from benchmarks.corpora import read_rows, split_file, whole_text, write_rows
from benchmarks.processes import run
from benchmarks.rig import Rig
from benchmarks.serving import TOKEN, listening

_VIEWS, _KEYS, _SECONDS_A_KEY = 10, 100, 0.25
# From the key's event to the frame after the next story is in the page.
_TIMER = """
window.waits = [];
addEventListener("keydown", (event) => {
  const story = () => document.querySelector("#story article"), before = story();
  const look = () => story() && story() !== before
    ? setTimeout(() => waits.push(performance.now() - event.timeStamp))
    : requestAnimationFrame(look);
  requestAnimationFrame(look);
}, true);
"""


def build(rig, corpus, sizes):
    """Each of the corpus's topics is parted into sub-topics, which a made-up word tells apart."""
    rows = list(read_rows(split_file(corpus, "train")))
    each = sizes.topics // len({row["label"] for row in rows})

    def labelled(number):
        row, child = rows[number % len(rows)], number * 7919 // 13 % each
        text = f"{whole_text(row)} part{child}x {number}"
        return {"id": f"l{number}", "text": text, "label": f"{row['label']} > {child}"}

    # The model learns a twentieth of them, as pages do not depend on how long it trained.
    for count, steps in ((sizes.labels // 20, [["retrain"]]), (sizes.labels, [])):
        labels = write_rows(rig.folder / "labels.jsonl", map(labelled, range(count)))
        for step in (["learn", labels], *steps):
            run(rig.command(*step))
    rig.send(sizes.tags)
    run(rig.command("run", "--burst"))
    return rows[0]["label"], whole_text(rows[0])[:2]


def time_pages(url, topic, word):
    """A label is given before each view, as it would be while people are reviewing."""
    session = requests.Session()
    session.headers["Authorization"] = f"Bearer {TOKEN}"
    paths = ["", "review", "topics", f"topic?name={topic}", "quality", "models", "files", "try"]
    paths += ["history", "dead", "labels", "labels?offset=50000", "tags"]
    for query in (f"topic={topic}", f"search={word}", "search=nowhere"):
        paths += [f"labels?{query}", f"tags?{query}"]
    stories = []
    while len(stories) < len(paths) * _VIEWS:
        stories += session.post(f"{url}/v1/review", json={"count": 100}).json()["stories"]
    paths.append(f"story?key={stories.pop()['key']}")
    unanswered = iter(stories)
    print("| Page | Median ms | Slowest ms |\n|---|---|---|")
    for path in paths:
        waits = []
        for story in islice(unanswered, _VIEWS - 1):
            answer = {"key": story["key"], "labels": [topic], "audit": story["audit"]}
            session.post(f"{url}/v1/answers", json=answer).raise_for_status()
            began = time.perf_counter()
            session.get(f"{url}/{path}").raise_for_status()
            waits.append(1000 * (time.perf_counter() - began))
        print(f"| /{path} | {median(waits):.0f} | {max(waits):.0f} |", flush=True)


def time_keys(url):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{url}/review?token={TOKEN}")
        page.evaluate(_TIMER)
        for _ in range(_KEYS):
            page.wait_for_selector("#story article")
            page.keyboard.press("1")
            time.sleep(_SECONDS_A_KEY)
        waits = page.evaluate("waits")
    p95 = quantiles(waits, n=20)[-1]
    print(f"A key to the next story: median {median(waits):.0f} ms, p95 {p95:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    for name, size in {"labels": 100_000, "topics": 1000, "tags": 1_000_000}.items():
        parser.add_argument(f"--{name}", type=int, default=size)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(folder, given.corpus)
        try:
            topic, word = build(rig, given.corpus, given)
            with listening([*rig.command("serve"), "--port"]) as (process, url):
                time_pages(url, topic, word)
                time_keys(url)
                print(f"The server holds {process.memory_info().rss / 1e6:,.0f} MB")
        finally:
            rig.kill_server()


if __name__ == "__main__":
    main()
