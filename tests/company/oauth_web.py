"""The internet as the relay sees it when it fetches a client's document: a resolver and a site, both in memory."""

import asyncio
import json
from functools import partial

import httpx2

from relay_lambda.oauth import documents

# The relay must take it for public, which no address that is kept for examples is. Nothing is ever sent to it.
PUBLIC = "11.22.33.44"
DOCUMENT_URL = "https://host.example/oauth/client.json"
DOCUMENT = {
    "client_id": DOCUMENT_URL,
    "client_name": "Example Assistant",
    "redirect_uris": ["http://127.0.0.1/callback", "https://host.example/callback"],
}


class StandInWeb:
    """The resolver gives each of `answers` in turn, and then the last again. Every request ends here."""

    def __init__(self, monkeypatch):
        self.answers, self.failures, self.stalls = [[PUBLIC]], [], False
        self.status, self.headers, self.body = 200, {}, json.dumps(DOCUMENT).encode()
        self.resolved, self.requests = [], []
        client = partial(httpx2.AsyncClient, transport=httpx2.MockTransport(self._serve), trust_env=False)
        monkeypatch.setattr(documents, "resolve", self._resolve)
        monkeypatch.setattr(documents, "http_client", client)

    async def _resolve(self, host):
        self.resolved.append(host)
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def _serve(self, request):
        self.requests.append(request)
        if self.failures:
            raise self.failures.pop(0)
        if self.stalls:
            await asyncio.Event().wait()
        return httpx2.Response(self.status, headers=self.headers, stream=httpx2.ByteStream(self.body))
