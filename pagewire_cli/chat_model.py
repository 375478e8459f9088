"""The options that name the model of `pagewire chat`, and of the demo's chat."""

import argparse
import os

from mobile_shell.chat.endpoints import Endpoint, bearer
from pagewire.wire.policy import Policy

KEY_VARIABLE = "PAGEWIRE_MODEL_KEY"
"""The key is no option, because every user of a machine can read a command line."""


def configure(parser: argparse.ArgumentParser, *, required: bool) -> None:
    where = f"the chat's OpenAI-compatible endpoint, such as https://api.example.com/v1. Its key is ${KEY_VARIABLE}"
    parser.add_argument("--model-url", required=required, metavar="URL", help=where)
    parser.add_argument("--model", required=required, metavar="NAME", help="the model at that endpoint")


def endpoint(arguments: argparse.Namespace) -> Endpoint | None:
    """None if neither option was given. Raises ValueError."""
    if arguments.model_url is None and arguments.model is None:
        return None
    if not (arguments.model_url and (arguments.model or "").strip()):
        raise ValueError("a model needs both --model-url and --model")
    try:
        key = bearer(os.environ.get(KEY_VARIABLE, ""))
    except ValueError as mistake:
        raise ValueError(f"check ${KEY_VARIABLE}. {mistake}") from None
    try:
        typed = Endpoint.typed(arguments.model_url, arguments.model, key)
    except ValueError as mistake:
        raise ValueError(f"check --model-url. {mistake}") from None
    if not Policy(endpoints=[typed.url]).allows_endpoint(typed.url):
        raise ValueError(f"--model-url must be a plain address, with no user or password. The key is ${KEY_VARIABLE}")
    return typed
