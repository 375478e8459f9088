"""A portal and the shell give an app and its tools the same names."""

import json
import random
import subprocess

from mobile_shell.model.apps import suggest_id
from mobile_shell.workspace.names import outer_name
from tests.support.bundle import ROOT

NAMING = """
import { readFileSync } from "node:fs";
import { readApps } from "./page_script/src/portal/apps.ts";
import { outerName } from "./page_script/src/portal/names.ts";
globalThis.document = {};
const answer = ([name, url]) => [outerName("app", name), readApps([{ name, url }])[0].id];
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(answer)));
"""
LETTERS = ["abcXYZ019_-", "ab .'\"\\\t\n\x00\x7f", "aé ÿ查询😀\u2028Ａ"]
ADDRESSES = ["https://www.trips.example/", "http://127.0.0.1:81/2/hr/", "http://localhost/", "https://a-b.example/x"]


def test_any_name_comes_out_as_in_the_shell():
    chance = random.Random(1)
    names = ["".join(chance.choices(chance.choice(LETTERS), k=chance.randint(0, 70))) for _ in range(600)]
    cases = [(name + chance.choice("x差"), chance.choice(ADDRESSES)) for name in names]
    command = ["node", "--input-type=module", "--eval", NAMING]
    node = subprocess.run(command, cwd=ROOT, input=json.dumps(cases), stdout=subprocess.PIPE, text=True, check=True)
    assert json.loads(node.stdout) == [[outer_name("app", name), suggest_id(name, url)] for name, url in cases]
