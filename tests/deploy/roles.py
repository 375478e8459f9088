"""What the template's roles allow in DynamoDB, with their conditions on keys, which no emulator here applies."""

from fnmatch import fnmatchcase

import yaml

from scripts.environment import ROOT


class _Loader(yaml.SafeLoader):
    """Reads `!If [a, b, c]` as `[a, b, c]`, and `!GetAtt Table.Arn` as `Table.Arn`."""


def _argument(loader, tag, node):
    return loader.construct_scalar(node) if node.id == "scalar" else loader.construct_sequence(node, deep=True)


_Loader.add_multi_constructor("!", _argument)
RESOURCES = yaml.load((ROOT / "infra/template.yaml").read_text("utf-8"), _Loader)["Resources"]


def _listed(value):
    return value if isinstance(value, list) else [value]


def allows(function, action, resource, key=""):
    """In a stack with every option on. `function` and `resource` are the template's names."""
    for policy in RESOURCES[f"{function}Role"]["Properties"]["Policies"]:
        for statement in (policy[1] if isinstance(policy, list) else policy)["PolicyDocument"]["Statement"]:
            if action in _listed(statement["Action"]) and f"{resource}.Arn" in _listed(statement["Resource"]):
                [condition] = statement.get("Condition", {"": {"dynamodb:LeadingKeys": ["*"]}}).values()
                if any(fnmatchcase(key, pattern) for pattern in condition["dynamodb:LeadingKeys"]):
                    return True
    return False
