"""Piccolo Admin over two tables, in the current folder: `crm.py prepare PASSWORD NAME...` or `crm.py serve PREFIX`."""

import datetime
import enum
import runpy
import sys
from pathlib import Path

import uvicorn
from piccolo import columns
from piccolo.columns.readable import Readable
from piccolo.engine import SQLiteEngine
from piccolo.table import Table, create_db_tables_sync
from piccolo_api.media.local import LocalMediaStorage
from piccolo_api.rate_limiting.middleware import InMemoryLimitProvider

# Piccolo finds its database in the module of this name.
DB = SQLiteEngine("crm.sqlite3", timeout=60)
sys.modules["piccolo_conf"] = sys.modules[__name__]

from piccolo.apps.user.tables import BaseUser  # noqa: E402
from piccolo_admin.endpoints import TableConfig, create_admin  # noqa: E402
from piccolo_api.session_auth.tables import SessionsBase  # noqa: E402


class Company(Table):
    name = columns.Varchar(80, unique=True, required=True)
    city = columns.Varchar(80)

    @classmethod
    def get_readable(cls):
        return Readable(template="%s", columns=[cls.name])


class Contact(Table):
    class Stage(enum.StrEnum):
        lead = "l"
        customer = "c"
        former = "f"

    name = columns.Varchar(80, required=True)
    email = columns.Email(required=True)
    company = columns.ForeignKey(Company)
    stage = columns.Varchar(1, choices=Stage, default=Stage.lead)
    visits = columns.Integer()
    follow_up = columns.Date(null=True, default=None)
    newsletter = columns.Boolean()
    notes = columns.Text()
    card = columns.Varchar()


def prepare(password, *people):
    create_db_tables_sync(BaseUser, SessionsBase, Company, Contact)
    for name in people:
        BaseUser.create_user_sync(name, password, email=f"{name}@example.com", admin=True, active=True)
    for name, city in [("Acme", "Leeds"), ("Globex", "Lyon"), ("Initech", "Austin")]:
        Company(name=name, city=city).save().run_sync()
    for number in range(1, 21):
        details = {"company": number % 3 + 1, "visits": number, "newsletter": True, "notes": "Met at the fair."}
        name, day = f"Contact {number:02}", datetime.date(2027, 3, number)
        Contact(name=name, email=f"contact{number:02}@example.com", follow_up=day, **details).save().run_sync()


def serve(prefix):
    sys.addaudithook(runpy.run_path(Path(__file__).with_name("wsgi.py"))["stay_offline"])
    contacts = TableConfig(Contact, media_storage=[LocalMediaStorage(Contact.card, media_path="media")])
    admin = create_admin([Company, contacts], rate_limit_provider=InMemoryLimitProvider(limit=10_000, timespan=1))
    uvicorn.run(admin, uds="app.sock", root_path=prefix, forwarded_allow_ips="*", ws="none")


{"prepare": prepare, "serve": serve}[sys.argv[1]](*sys.argv[2:])
