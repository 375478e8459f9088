"""What a company's network asks of the user."""

import dataclasses

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from mobile_shell.model.config import setup_link
from mobile_shell.ui.setup import export_setup, offer_setup
from pagewire.network.certificates import describe
from pagewire.network.logins import logins
from pagewire.network.proxies import Proxy
from pagewire.network.tls import authorities_for_pages
from tests.network.authorities import Authority
from tests.support.host import eventually

pytestmark = pytest.mark.full


async def test_an_authority_is_named_before_it_is_trusted_or_withdrawn(desk):
    ui, pem = desk.ui, Authority("Example Inspection CA").pem
    await offer_setup(desk.windows[0], setup_link(dataclasses.replace(desk.company, authorities=pem)))
    for shown in ("Example Inspection CA", "can pose as any site", describe(pem)[0].fingerprint[:47].replace(":", " ")):
        await ui.see(shown)
    assert pem not in authorities_for_pages()
    await ui.click("Use it")
    await eventually(lambda: pem in authorities_for_pages() and not desk.windows[0].dialogs)

    await offer_setup(desk.windows[0], setup_link(desk.company))
    await ui.see("No longer trusted")
    await ui.click("Use it")
    await eventually(lambda: pem not in authorities_for_pages())


async def test_a_set_up_too_long_for_a_qr_code_offers_its_link(desk):
    pem = Authority("Example Inspection CA", rsa.generate_private_key(65537, 3072)).pem
    await desk.shell.configure(dataclasses.replace(desk.company, authorities=pem))
    export_setup(desk.windows[0])
    await desk.ui.see("too long for a QR code. Send the link")
    await desk.ui.see("Copy link")
    await desk.ui.click("Close")
    await desk.shell.configure(desk.company)


async def test_a_proxy_that_wants_a_password_asks_the_user_until_it_is_right(desk):
    ui, proxy = desk.ui, Proxy("http", "proxy.test", 3128)
    try:
        for password, said in (("wrong", "proxy.test, wants your"), ("right", "refused the last ones")):
            logins.refuse(logins.add_to(proxy))
            await ui.see(said)
            await ui.fill("User name", "ann ")
            await ui.fill("Password", password)
            await ui.click("Sign in")
            await eventually(lambda: not desk.windows[0].dialogs)
            assert logins.add_to(proxy).login == ("ann", password)
    finally:
        logins.forget()
