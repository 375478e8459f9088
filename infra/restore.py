"""Copies the company's records from a restored table into a stack's own: `restore.py FROM_TABLE TO_TABLE`.

DynamoDB restores a backup only as a new table. Sign-ins are left out, since their refresh tokens are spent, and a
record that the stack has already stays as it is. It needs boto3.
"""

import contextlib
import sys

import boto3

KINDS = ("block", "revocation", "policy", "person", "seen")


def restore(source: str, target: str) -> int:
    tables, copied = boto3.client("dynamodb"), 0
    for kind in KINDS:
        query = {"KeyConditionExpression": "pk = :kind", "ExpressionAttributeValues": {":kind": {"S": kind}}}
        for item in tables.get_paginator("query").paginate(TableName=source, **query).search("Items[]"):
            with contextlib.suppress(tables.exceptions.ConditionalCheckFailedException):
                tables.put_item(TableName=target, Item=item, ConditionExpression="attribute_not_exists(pk)")
                copied += 1
    return copied


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("Usage: restore.py FROM_TABLE TO_TABLE")
    print(f"Copied {restore(*sys.argv[1:])} records.")
