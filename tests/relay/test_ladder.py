"""Holds the front's own checks of 2026-07-28 requests to the SDK's."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp.shared import inbound
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from pagewire.wire.jsonrpc import CAPABILITIES_KEY, MODERN_VERSION, VERSION_KEY
from relay_lambda.front import modern_checks as ladder
from relay_lambda.front.errors import RpcError
from tests.relay.puppet import modern

ABSENT = object()


def present(fields):
    return {name: value for name, value in fields.items() if value is not ABSENT}


def test_every_combination_gets_the_verdict_that_the_sdk_gives():
    versions = [MODERN_VERSION, "2025-11-25", "2099-01-01", ABSENT]
    verdicts = set()
    for method, name, version, capabilities, version_header, method_header, name_header in itertools.product(
        ["tools/call", "prompts/get", "resources/read", "tools/list"],
        ["a", "出差", 5, ABSENT],
        [*versions, None, 7],
        [{}, ABSENT],
        versions,
        ["tools/call", "resources/read", "Tools/Call", ABSENT],
        ["a", inbound.encode_header_value("出差"), "=?base64?YQ?=", ABSENT],
    ):
        meta = present({VERSION_KEY: version, CAPABILITIES_KEY: capabilities})
        body = {"id": 1, "method": method, "params": present({"name": name, "uri": name, "_meta": meta})}
        headers = present(
            {"mcp-protocol-version": version_header, "mcp-method": method_header, "mcp-name": name_header}
        )
        theirs = inbound.classify_inbound_request(body, headers=headers)
        expected = ours = None
        if isinstance(theirs, inbound.InboundLadderRejection):
            expected = (inbound.ERROR_CODE_HTTP_STATUS[theirs.code], theirs.code, theirs.data)
        try:
            ladder.check(body, [(key.encode(), value.encode()) for key, value in headers.items()])
        except RpcError as rejection:
            ours = (rejection.status, rejection.failure.rpc_code, rejection.data)
        assert ours == expected, (body, headers)
        verdicts.add(ours and ours[1])
    assert verdicts == {None, -32602, -32020, -32022}


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text().map(inbound.encode_header_value) | st.text("AQg=+/ é", max_size=8).map("=?base64?{}?=".format))
def test_header_values_decode_as_in_the_sdk(value):
    assert ladder.decode_header(value) == inbound.decode_header_value(value)


def test_the_front_knows_the_sdks_versions_and_statuses():
    assert set(HANDSHAKE_PROTOCOL_VERSIONS) <= set(ladder.LEGACY_VERSIONS)
    assert list(MODERN_PROTOCOL_VERSIONS) == [MODERN_VERSION]
    assert ladder.STATUSES.items() <= inbound.ERROR_CODE_HTTP_STATUS.items()


@pytest.mark.parametrize("name", ["mcp-method", "mcp-param-city"])
async def test_a_repeated_routing_header_is_refused(http, url, name):
    request = modern()
    headers = [*request["headers"].items(), (name, "tools/call"), (name, "tools/call")]
    response = await http.post(url, json=request["json"], headers=headers)
    assert (response.status_code, response.json()["error"]["code"]) == (400, -32020)


async def test_an_envelope_without_its_headers_is_a_mismatch_and_not_a_legacy_request(http, url):
    response = await http.post(url, json=modern()["json"])
    assert (response.status_code, response.json()["error"]["code"]) == (400, -32020)


async def test_a_modern_initialize_is_an_unknown_method(http, url):
    response = await http.post(url, **modern("initialize"))
    assert (response.status_code, response.json()["error"]["code"]) == (404, -32601)
