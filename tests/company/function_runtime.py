"""Lambda's part for an invoked function, `MODULE SOCKET`: one event at a time, each a line of JSON."""

import importlib
import json
import socket
import sys
import traceback

handler = importlib.import_module(sys.argv[1]).handler

with socket.socket(fileno=int(sys.argv[2])).makefile("rw") as line:
    print("ready", file=line, flush=True)
    for event in line:
        try:
            result = handler(json.loads(event), None)
        except Exception as error:
            traceback.print_exc()
            result = {"errorType": type(error).__name__}
        print(json.dumps(result), file=line, flush=True)
