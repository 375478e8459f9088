"""The build template, and what the phone's Python trusts."""

import os
import ssl
import tomllib
from xml.etree import ElementTree
from zipfile import ZipFile

import certifi
import pytest

from mobile_shell.phone import authorities
from scripts.phone_template import MAIN, MANIFEST, NETWORK_CONFIG, ROOT, TemplateChanged, derive

SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["flet"]
FLETS = '<application {{ manifest_application }}><activity android:launchMode="singleTop"/></application>'


def template(path, files):
    with ZipFile(path, "w") as archive:
        for name, text in {"build/": "", "build/cookiecutter.json": "{}", **files}.items():
            archive.writestr(name, text)
    return path


def test_the_template_is_flets_with_one_instance_and_the_config_that_the_settings_name(tmp_path):
    derive(template(tmp_path / "flets.zip", {MANIFEST: FLETS}), tmp_path / "ours.zip")
    resource = SETTINGS["android"]["manifest_application"]["networkSecurityConfig"].lstrip("@")
    with ZipFile(tmp_path / "ours.zip") as ours:
        # Cookiecutter wants the top folder first.
        assert ours.namelist()[:2] == ["build/", "build/cookiecutter.json"]
        assert ours.read(MANIFEST).decode() == FLETS.replace("singleTop", "singleTask")
        [config] = ElementTree.fromstring(ours.read(f"{MAIN}res/{resource}.xml"))
    assert config.get("cleartextTrafficPermitted") == "true"
    assert [anchor.get("src") for anchor in config.iter("certificates")] == ["system", "user"]


@pytest.mark.parametrize(
    "files",
    [
        {},
        {MANIFEST: FLETS.replace("singleTop", "standard")},
        {MANIFEST: FLETS * 2},
        {MANIFEST: FLETS.replace("manifest_application", "")},
        {MANIFEST: FLETS, NETWORK_CONFIG: ""},
    ],
)
def test_a_changed_template_is_refused_and_leaves_nothing_to_build_with(tmp_path, files):
    (ours := tmp_path / "ours.zip").write_text("from before")
    with pytest.raises(TemplateChanged):
        derive(template(tmp_path / "flets.zip", files), ours)
    assert not ours.exists()


def test_python_on_android_also_trusts_added_authorities_and_skips_a_damaged_one(tmp_path, monkeypatch):
    def trusted():
        return ssl.create_default_context(cafile=os.environ["SSL_CERT_FILE"]).get_ca_certs(binary_form=True)

    public, company = ssl.create_default_context(cafile=certifi.where()).get_ca_certs(binary_form=True)[:2]
    (flets := tmp_path / "cacert.pem").write_text(ssl.DER_cert_to_PEM_cert(public))
    monkeypatch.setenv("SSL_CERT_FILE", str(flets))
    authorities.trust(added := tmp_path / "cacerts-added", tmp_path / "bundle.pem")
    assert trusted() == [public]
    added.mkdir()
    for name, content in {"0.0": b"damaged", "1.0": company, "2.0": b""}.items():
        (added / name).write_bytes(content)
    authorities.trust(added, tmp_path / "bundle.pem")
    assert set(trusted()) == {public, company}
