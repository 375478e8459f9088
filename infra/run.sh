#!/bin/sh
# The front's handler. The Lambda Web Adapter starts it, and passes it each request over loopback.
cd "$(dirname "$0")" || exit
# The runtime keeps boto3 in its own folder. Without -u, metrics wait in a buffer while the function is frozen.
PYTHONPATH="${LAMBDA_RUNTIME_DIR:-.}${PYTHONPATH:+:$PYTHONPATH}" exec python -u -m relay_lambda.front_lambda
