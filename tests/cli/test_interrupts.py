import subprocess
import sys

# Each child tags long texts until it is interrupted, most likely inside a kernel.
SCRIPT = """
import os, signal, sys, time, tagtide
from tagtide.cli import app

model, texts = tagtide.load(sys.argv[1]), ["央行下调存款利率。" * 500] * 20
model.tag(texts)
ready, tell = os.pipe()

def tag_for_ever():
    os.write(tell, b".")
    while True:
        model.tag(texts)

app.build_app = tag_for_ever
signal.signal(signal.SIGINT, signal.default_int_handler)
for attempt in range(25):
    if not (child := os.fork()):
        try:
            app.main()
        except SystemExit as end:
            os._exit(end.code)
        os._exit(0)
    os.read(ready, 1)
    time.sleep(0.01 + attempt / 3000)
    os.kill(child, signal.SIGINT)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def test_ctrl_c_inside_compiled_code_ends_quietly(model_file):
    command = [sys.executable, "-c", SCRIPT, model_file]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True)
    assert done.stdout.split() == ["130"] * 25, done.stderr
