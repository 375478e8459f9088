"""Django's admin, in the project that `startproject` makes. It follows the browser's language.

ann and bob are superusers (ids 1 and 2). user003 to user150 have those ids, and are in the group Staff. The app `shop`
has three customers, and the order A-100 with two lines.
"""

import shutil
import sys
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from tests.stock.app import PASSWORD, PEOPLE, LoginScreen, StockApp
from tests.stock.proxy import reverse_proxy
from tests.stock.sandbox import PROGRAMS, SOCKET, copy_of, run, serving

LOGIN = LoginScreen("/admin/", "#id_username", "#id_password", "[type=submit]", "#logout-form")
BOOKKEEPING = r"(django_session|django_admin_log|sqlite_sequence)\..*|auth_user\.last_login"
SETTINGS = """
INSTALLED_APPS += ["shop"]
MIDDLEWARE.insert(2, "django.middleware.locale.LocaleMiddleware")
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
MEDIA_ROOT = BASE_DIR / "media"
"""
# What `runserver` does for the admin's styles and scripts.
STATIC = """
from django.contrib.staticfiles.views import serve
urlpatterns += [path("static/<path:path>", serve)]
"""
DATA = f"""
from django.utils import timezone
joined = timezone.now().replace(microsecond=0)
for name in {PEOPLE}:
    User.objects.create_superuser(name, f"{{name}}@example.com", {PASSWORD!r}, date_joined=joined)
staff = Group.objects.create(name="Staff")
Group.objects.create(name="Support")
for number in range(3, 151):
    name = f"user{{number:03}}"
    details = dict(email=f"{{name}}@example.com", first_name=f"First{{number}}", last_name=f"Last{{number}}")
    User.objects.create_user(name, date_joined=joined, **details).groups.add(staff)
for name, tier in [("Acme", "g"), ("Globex", "s"), ("Initech", "b")]:
    Customer.objects.create(name=name, email=f"{{name.lower()}}@example.com", tier=tier, notes="Pays on time.")
order = Order.objects.create(reference="A-100", customer_id=1, due="2027-03-01", total="120.50", paid=True)
for item, quantity in [("Paper", 10), ("Toner", 2)]:
    Line.objects.create(order=order, item=item, quantity=quantity)
"""


async def prepare(folder):
    await run(folder, sys.executable, "-m", "django", "startproject", "stock", ".")
    shutil.copytree(PROGRAMS / "shop", folder / "shop")
    for name, lines in {"settings.py": SETTINGS, "urls.py": STATIC}.items():
        with (folder / "stock" / name).open("a") as file:
            file.write(lines)
    await run(folder, sys.executable, "manage.py", "migrate", "--run-syncdb")
    await run(folder, sys.executable, "manage.py", "shell", "--command", DATA)


@asynccontextmanager
async def django_admin(prefix="", html=""):
    """`prefix` is the path to mount it under. The proxy adds `html` to each page, as a base template would."""
    sources = version("django"), Path(__file__), *sorted((PROGRAMS / "shop").glob("*.py"))
    async with copy_of("django", prepare, *sources) as folder:
        with reverse_proxy(folder / SOCKET, prefix, html) as proxy:
            with (folder / "stock/settings.py").open("a") as settings:
                settings.write(f"STATIC_URL = '{prefix}/static/'\n")
            async with serving(folder, sys.executable, "-P", PROGRAMS / "wsgi.py", "stock.wsgi:application", prefix):
                yield StockApp("django", proxy, folder, folder / "db.sqlite3", LOGIN, "/admin/", BOOKKEEPING)
