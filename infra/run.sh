#!/bin/sh
# The front's handler. The Lambda Web Adapter starts it, and passes it each request over loopback.
cd "$(dirname "$0")" || exit
# The runtime keeps boto3 in its own folder.
PYTHONPATH="${LAMBDA_RUNTIME_DIR:-.}${PYTHONPATH:+:$PYTHONPATH}" exec python -m relay_lambda.front_lambda
