"""Lambda's part in a socket process: one event at a time, each a line of JSON on the socket that it inherits."""

import json
import socket
import sys

from relay_lambda.socket_lambda import handler

with socket.socket(fileno=int(sys.argv[1])).makefile("rw") as line:
    print("ready", file=line, flush=True)
    for event in line:
        print(json.dumps(handler(json.loads(event), None)), file=line, flush=True)
