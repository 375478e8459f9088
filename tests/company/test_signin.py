"""The way from `/signin` through the real provider to a credential, and every wrong turn on it."""

import json
import secrets
import time

import httpx2
import pytest

from relay_lambda.company.sealing import unseal
from relay_lambda.company.signins import KIND
from tests.company.relay import LOOPBACK, Defiant, come_back, company_relay, new_browser, start_url
from tests.network.authorities import Authority, tls_front
from tests.relay.puppet import modern
from tests.support.oidc import ADMIN_GROUP, CLIENT_ID, CLIENT_SECRET

pytestmark = pytest.mark.full

VERIFIER = secrets.token_urlsafe(32)


@pytest.fixture
async def browser():
    async with new_browser() as client:
        yield client


def query_of(response):
    return dict(httpx2.URL(response.headers["location"]).params)


async def callback_for(company, browser, **changes):
    """Where the provider sends the browser back to. `changes` are to the request that the relay made of it."""
    leaving = httpx2.URL((await browser.get(start_url(company.url, VERIFIER))).headers["location"])
    response = await company.provider.visit(browser, leaving.copy_merge_params(changes), "employee", until=company.url)
    return httpx2.URL(response.headers["location"])


async def new_code(company, account="employee"):
    return (await come_back(company.provider, company.url, account, VERIFIER))["code"]


async def redeem(company, browser, code, verifier=VERIFIER, **headers):
    return await browser.post(f"{company.url}/signin/token", json={"code": code, "verifier": verifier}, headers=headers)


async def test_a_person_is_the_providers_subject_whatever_their_name(company, provider):
    first = await company.sign_in("employee")
    await provider.set_account("employee", name="New\u202e\nName", email="manager@example.com")
    renamed, manager = await company.sign_in("employee"), await company.sign_in("manager")
    assert first["person"] | {"id": 0} == {"id": 0, "name": "Employee", "email": "employee@example.com"}
    assert renamed["person"]["name"] == "New Name"
    assert first["person"]["id"] == renamed["person"]["id"] != manager["person"]["id"]


@pytest.mark.parametrize(
    "forgery",
    [
        {"claims": {"iss": "http://127.0.0.1:9"}},
        {"claims": {"aud": "another"}},
        {"claims": {"aud": "another", "azp": CLIENT_ID}},
        {"claims": {"aud": [CLIENT_ID, "another"], "azp": "another"}},
        {"claims": {"nonce": None}},
        {"claims": {"exp": int(time.time()) - 600}},
        {"claims": {"sub": "manager"}},
        {"header": {"alg": "none"}},
        {"header": {"alg": "HS256"}},
        {"stranger": True},
    ],
    ids=lambda forgery: "-".join(forgery.get("claims") or forgery.get("header", {}).values() or forgery),
)
async def test_an_id_token_that_is_not_for_this_sign_in_is_refused(company, provider, forgery):
    await provider.forge(**forgery)
    back = await come_back(provider, company.url, "employee", VERIFIER)
    assert (back["error"], "code" in back) == ("invalid", False)
    assert [event["outcome"] for event in company.events("signin")] == ["invalid"]


async def test_an_id_token_with_more_than_the_standard_asks_is_taken(company, provider):
    await provider.forge(claims={"aud": [CLIENT_ID, "another"], "azp": CLIENT_ID}, header={"x5t": "abc", "rh": "0"})
    assert (await company.sign_in())["person"]["name"] == "Employee"


@pytest.mark.parametrize(
    ("asked", "answered", "error"),
    [
        ({"nonce": "another"}, {}, "invalid"),
        ({"code_challenge": "c" * 43}, {}, "denied"),
        ({}, {"iss": "http://127.0.0.1:9"}, "invalid"),
        ({}, {"code": "invented"}, "denied"),
    ],
)
async def test_an_answer_to_another_request_is_refused(company, browser, asked, answered, error):
    callback = await callback_for(company, browser, **asked)
    assert query_of(await browser.get(callback.copy_merge_params(answered)))["error"] == error


async def test_a_callback_works_once_and_only_in_the_browser_that_left(company, browser):
    callback = await callback_for(company, browser)
    async with new_browser() as other:
        assert "began in another browser" in (await other.get(callback)).text
        other.cookies = httpx2.Cookies(browser.cookies)
        assert "code" in query_of(await browser.get(callback))
        assert (await other.get(callback)).status_code == 400
    again = (await callback_for(company, browser)).copy_set_param("code", callback.params["code"])
    assert query_of(await browser.get(again))["error"] == "denied"


async def test_a_code_works_once_and_only_with_its_verifier(company, browser):
    code = await new_code(company)
    assert (await redeem(company, browser, f" {code[:8].upper()}-{code[8:]}\n")).status_code == 200
    assert (await redeem(company, browser, code)).json()["why"] == "code"
    code = await new_code(company)
    assert "another verifier" in (await redeem(company, browser, code, "v" * 43)).json()["error"]
    assert (await redeem(company, browser, code)).json()["why"] == "code"


async def test_a_pages_code_and_credential_serve_no_other_origin(company, provider, browser):
    page, other = "http://localhost:1", "http://localhost:2"
    shown = await provider.visit(browser, start_url(company.url, VERIFIER, redirect=page), "employee")
    code = shown.text.partition("</textarea>")[0][-32:]
    assert "another origin" in (await redeem(company, browser, code, origin=other)).json()["error"]
    credential = await company.credential(origin=page)
    for origin, answer in ((other, "error"), (None, "error"), (page, "welcome")):
        async with Defiant(company.url, origin=origin, signin=credential) as app:
            assert app.greeting["t"] == answer


@pytest.mark.parametrize("anyone", ["*", "https://*", "https://*:*"])
async def test_a_site_that_is_allowed_only_because_all_are_is_not_posted_a_code(provider, browser, anyone):
    async with company_relay(provider, relay={"origins": [anyone, "https://*.example.com"]}) as company:
        for page, posted in (("https://trips.example.com", True), ("https://elsewhere.example", False)):
            shown = await provider.visit(browser, start_url(company.url, VERIFIER, redirect=page), "employee")
            assert f"It is for the page at {page}." in shown.text
            assert f'data-origin="{page if posted else ""}"' in shown.text


@pytest.mark.parametrize("admin", [True, False])
async def test_a_code_to_paste_says_if_it_administers(company, provider, browser, admin):
    url = start_url(company.url, VERIFIER, redirect="", admin=int(admin))
    shown = (await provider.visit(browser, url, "administrator")).text
    assert ("Never send it to anyone" in shown, "It is for administration" in shown) == (True, admin)


async def test_one_network_starts_only_so_many_sign_ins_a_minute(provider, browser, monkeypatch):
    monkeypatch.setattr("relay_lambda.company.service.MAX_STARTS", 2)
    async with company_relay(provider, relay={"proxies": ["127.0.0.1"]}) as company:

        async def is_refused(source):
            response = await browser.get(start_url(company.url, VERIFIER), headers={"x-forwarded-for": source})
            return query_of(response).get("error") == "busy"

        # Enough for two minutes, as one may end meanwhile.
        refused = [await is_refused(f"2001:db8::{number}") for number in range(5)]
        assert any(refused)
        assert len(company.records.find("flow")) == refused.count(False)
        assert not await is_refused("2001:db8:1::1")


async def test_the_companys_own_authority_is_trusted_for_the_provider(provider, browser, monkeypatch, tmp_path):
    authority = Authority("Example Ltd")
    (file := tmp_path / "authority.pem").write_text(authority.pem)
    monkeypatch.setenv("NO_PROXY", "localhost")
    async with (
        tls_front(authority.server("localhost"), httpx2.URL(provider.issuer).port) as port,
        company_relay(provider, issuer=f"https://localhost:{port}") as company,
    ):
        # The provider has another name, which the relay learns only once TLS is up.
        for path, words in (
            ("", "CERTIFICATE_VERIFY_FAILED"),
            (tmp_path / "lost.pem", "lost.pem"),
            (file, "calls itself"),
        ):
            monkeypatch.setenv("PAGEWIRE_CA_FILE", str(path))
            assert words in query_of(await browser.get(start_url(company.url, VERIFIER)))["error_description"]


async def test_a_code_is_sent_to_no_address_but_the_apps(company, provider, browser):
    asked = len(provider.requests)
    for query in (
        {"redirect": "https://elsewhere.example/back"},
        {"redirect": "https://elsewhere.example"},
        {"redirect": "http://127.0.0.1.elsewhere.example/"},
        {"redirect": "http://127.0.0.1:9@elsewhere.example/"},
        {"redirect": "javascript:alert(1)"},
        {"redirect": f"{LOOPBACK}#part"},
        {"redirect": "pagewire://signin", "admin": "1"},
        {"redirect": "http://localhost:1", "admin": "1"},
        {"challenge": "short"},
        {"state": "s" * 513},
    ):
        response = await browser.get(start_url(company.url, VERIFIER, **query))
        assert response.status_code == 400, query
        assert f"{next(iter(query))} must be" in response.text
    assert len(provider.requests) == asked


async def test_a_malformed_request_is_told_its_fault(company, browser):
    for body, fault in (
        (b"[]", "JSON object"),
        (b"[" * 4000, "JSON object"),
        (b" " * 5000, "limit of 4096"),
        (b'{"code": 1}', '"code" must be a string'),
        (rb'{"code": "\ud800", "verifier": "\ud800"}', "wrong, used or expired"),
    ):
        response = await browser.post(f"{company.url}/signin/token", content=body)
        assert (response.status_code, fault in response.json()["error"]) == (400, True)
    assert (await browser.post(f"{company.url}/signin/out", content=rb'{"credential": "\ud800"}')).json() == {}


@pytest.mark.parametrize("keep_old", [True, False])
async def test_sign_ins_go_on_when_the_provider_changes_its_keys(company, provider, keep_old):
    earlier = await company.credential()
    await provider.rotate_keys(keep_old=keep_old)
    assert (await company.sign_in("manager"))["person"]["name"] == "Manager"
    await provider.rotate_keys(keep_old=keep_old)
    company.age(earlier, 1000)
    async with Defiant(company.url, signin=earlier) as app:
        assert app.greeting["t"] == "welcome"
    assert company.events("provider error") == []


async def test_an_outage_is_named_and_signing_in_works_after_it(company, provider, browser):
    await provider.set_down(True)
    assert "503" in query_of(await browser.get(start_url(company.url, VERIFIER)))["error_description"]
    await provider.set_down(False)
    callback = await callback_for(company, browser)
    await provider.set_down(True)
    assert query_of(await browser.get(callback))["error"] == "unavailable"
    await provider.set_down(False)
    assert await company.credential()


async def test_a_provider_that_is_not_the_issuer_or_refuses_the_client_is_named(provider):
    for changes, words in (
        ({"issuer": provider.issuer.replace("127.0.0.1", "localhost")}, "which is not the issuer"),
        ({"issuer": f"{provider.issuer}/realm"}, "/realm/.well-known/openid-configuration is no discovery document"),
        ({"client_secret": "wrong"}, "invalid_client: check the client's id and secret"),
    ):
        async with company_relay(provider, **changes) as company:
            back = await come_back(provider, company.url, "employee", VERIFIER)
            assert (back["error"], words in back["error_description"]) == ("invalid", True)


@pytest.mark.parametrize(
    ("claim", "group", "given"),
    [
        ("groups", "/Sales/Field staff", {"groups": ["/Sales/Field staff"]}),
        ("realm_access.roles", "share", {"realm_access": {"roles": ["share"]}}),
        ("https://example.com/roles", "share", {"https://example.com/roles": ["share"]}),
        ("hd", "example.com", {"hd": "example.com"}),
        ("email", "Someone@example.com", {"email": "someone@example.com", "email_verified": "true"}),
    ],
)
async def test_groups_are_found_where_providers_put_them(provider, claim, group, given):
    async with company_relay(provider, groups_claims=(claim,), user_groups=(group,)) as company:
        assert (await come_back(provider, company.url, "employee", VERIFIER))["error"] == "member"
        await provider.forge(claims=given)
        assert company.signin(await company.credential()).groups == [group]


@pytest.mark.parametrize(
    ("like", "asked"),
    [
        ("the standard", {"scope": "openid profile email offline_access groups", "prompt": "consent"}),
        ("Entra ID", {"scope": "openid profile email offline_access groups"}),
        ("Google", {"scope": "openid profile email groups", "prompt": "consent", "access_type": "offline"}),
    ],
)
async def test_a_refresh_token_is_asked_for_as_each_provider_wants(provider, browser, monkeypatch, like, asked):
    if like == "Google":
        monkeypatch.setattr("relay_lambda.company.provider.GOOGLE", provider.issuer)
    await provider.set_options(discovery={"cloud_instance_name": "example.com"} if like == "Entra ID" else {})
    async with company_relay(provider, scopes=("groups",)) as company:
        query = query_of(await browser.get(start_url(company.url, VERIFIER)))
    assert {name: query[name] for name in ("scope", "prompt", "access_type") if name in query} == asked


async def test_offline_access_is_left_out_if_the_provider_lacks_it_or_the_operator_says_so(provider, browser):
    async with company_relay(provider, parameters={"scope": "openid email"}) as company:
        assert query_of(await browser.get(start_url(company.url, VERIFIER)))["scope"] == "openid email"
    await provider.set_options(scopes=["openid"])
    async with company_relay(provider) as company:
        assert query_of(await browser.get(start_url(company.url, VERIFIER)))["scope"] == "openid profile email"


async def test_an_address_that_is_not_verified_is_neither_shown_nor_a_group(provider):
    await provider.set_account("employee", email="boss@example.com", email_verified=False)
    async with company_relay(provider, groups_claims=("email",), admin_groups=("boss@example.com",)) as company:
        signin = company.signin(await company.credential())
    assert (signin.person.email, signin.groups) == ("", [])


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"_claim_names": {"groups": "src1"}}, "left the groups out"),
        ({}, "the claim groups names no group"),
        ({"groups": ["Staff", "Sales"]}, "the claim groups holds Sales, Staff, and case matters"),
    ],
)
async def test_someone_in_no_allowed_group_is_logged_with_what_the_provider_sent(provider, claims, cause):
    await provider.set_account("employee", groups=None)
    await provider.forge(claims=claims)
    async with company_relay(provider, user_groups=("staff",)) as company:
        assert cause in (await come_back(provider, company.url, "employee", VERIFIER))["error_description"]
    [line] = company.events("signin")
    assert (line["email"], line["outcome"], cause in line["cause"]) == ("employee@example.com", "not a member", True)


async def test_nothing_that_is_stored_or_logged_works_as_a_credential(provider, browser, tmp_path):
    async with company_relay(provider, relay={"folder": tmp_path}) as company:
        credential, admin = await company.credential(), await company.credential("administrator", admin=True)
        assert company.signin(admin).groups == [ADMIN_GROUP]
        code, callback = await new_code(company), await callback_for(company, browser)
        async with Defiant(company.url, signin=credential) as app:
            refresh = unseal(credential, KIND, company.signin(credential).sealed)["refresh"]
            cookies = [cookie.value for cookie in browser.cookies.jar if cookie.name.startswith("pagewire")]
            kept = b"".join(path.read_bytes() for path in tmp_path.iterdir()) + "".join(company.lines).encode()
            hidden = [credential, admin, code, refresh, app.token, app.row["resume"], CLIENT_SECRET, *cookies]
            assert app.digest.encode() in kept
            assert [secret for secret in (*hidden, callback.params["state"]) if secret.encode() in kept] == []

            kinds = ("signin", "handoff", "flow", "session", "seen", "person")
            found = [company.records.find(kind) for kind in kinds]
            assert all(found)
            for text in {part for piece in json.dumps(found).split('"')[1::2] for part in piece.split("/")}:
                if len(text) >= 22:
                    assert (await app.hello(signin=text))["signin"] == "lapsed"
                    assert (await redeem(company, browser, text)).status_code == 400
                    assert (await browser.post(f"{company.url}/{app.session}{text}/mcp", **modern())).status_code == 404
                    assert unseal(text, KIND, company.signin(credential).sealed) is None
