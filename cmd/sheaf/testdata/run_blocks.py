"""Runs blocks of code that share variables: a JSON [name, code] a line in, "ok" a line out."""

import json
import os
import sys

replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # What the blocks print is no reply.
variables = {"__name__": "__main__"}
for line in sys.stdin:
    name, code = json.loads(line)
    exec(compile(code, name, "exec"), variables)
    print("ok", file=replies, flush=True)
