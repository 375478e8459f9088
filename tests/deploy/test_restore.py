"""Bringing the company's records back from a restored table."""

from collections import Counter

from infra import restore
from pagewire.wire.policy import Policy
from relay_lambda.company.roster import Roster
from relay_lambda.company.rules import Rules
from relay_lambda.store.dynamodb_records import DynamoRecords
from tests.company.crowd import add_person
from tests.deploy.roles import RESOURCES
from tests.faults.table import Table


def test_blocks_come_back_without_sign_ins_and_nothing_newer_is_overwritten(monkeypatch):
    table = Table(Counter())
    monkeypatch.setattr(restore.boto3, "client", lambda service: table.client)
    names = f"{table.name}-backup", f"{table.name}-stack"
    keys = {name: RESOURCES["Records"]["Properties"][name] for name in ("AttributeDefinitions", "KeySchema")}
    for name in names:
        table.client.create_table(TableName=name, BillingMode="PAY_PER_REQUEST", **keys)
    backup, stack = (DynamoRecords(table.client, name) for name in names)
    person = add_person(backup, 1, "Employee")
    Rules(backup).block(person.id, "Administrator")
    Rules(backup).revoke("session", "share", "Administrator")
    Rules(backup).set_policy(Policy(access="full"))
    Rules(stack).set_policy(Policy(access="read"))
    backup.put("seen", "session/other", {"person": person.id, "at": 1})

    assert restore.restore(*names) == 4
    assert stack.get("seen", "session/other")["at"] == 1
    assert Rules(stack).block_of(person.id).active
    assert ("session", "share") in Rules(stack).revoked()
    assert (Roster(stack).member(person.id).person, Rules(stack).policy().access) == (person, "read")
    assert backup.find("signin")
    assert not stack.find("signin")
