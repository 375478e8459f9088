#!/bin/sh
# The front's handler. The Lambda Web Adapter starts it, and passes it each request over loopback.
cd "$(dirname "$0")" || exit
# Layers, and then the runtime's own folder with boto3. Without -u, metrics wait in a buffer while the function is frozen.
PYTHONPATH="/opt/python:${LAMBDA_RUNTIME_DIR:-.}${PYTHONPATH:+:$PYTHONPATH}" exec python -u -m relay_lambda.front_lambda
