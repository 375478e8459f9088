"""The template and its bundles, from `sam validate` to a browser's call. None of this reaches AWS."""

import json
import re
import secrets
from contextlib import AsyncExitStack
from typing import get_args

import httpx2
import pytest
from botocore.exceptions import ClientError

from relay_lambda.audit import Metric
from relay_lambda.front.pages import RELEASED
from tests.deploy.stack import Stack, copy_of_the_clone, deployed, doctor, free_port, sam
from tests.support.host import ERAS, eventually, plain_host, text_of

# The first use installs the SAM CLI and ministack.
pytestmark = [pytest.mark.full, pytest.mark.timeout(900)]

TOOL = """<script>
  document.modelContext.registerTool({ name: "greet", description: "Greets.", execute: ({ who }) => `Hello ${who}` });
</script>"""
SHARE = "async () => (await (await Pagewire.connect()).share({ access: 'full' })).url"


@pytest.fixture(scope="module")
async def stack(tmp_path_factory):
    async with deployed(tmp_path_factory.mktemp("clone")) as running:
        yield running


@pytest.fixture(scope="module")
async def front(stack):
    async with stack.front() as url:
        yield url


async def open_page(context, site, stack, relay):
    """A page with the stack's own script tag."""
    tag = stack.outputs["ScriptTag"].replace(stack.outputs["RelayUrl"], f"{relay}/")
    page = await context.new_page()
    await page.goto(site.add("/", tag.replace("JOIN_KEY", stack.secret("JoinKeySecret")) + TOOL))
    return page


async def test_the_template_passes_the_linter(tmp_path):
    assert "is a valid SAM Template" in await sam(copy_of_the_clone(tmp_path), "validate", "--lint")


async def test_the_guided_deploy_needs_one_answer_and_outputs_what_a_page_needs(stack):
    assert re.findall(r"Parameter (\w+) \[", stack.dialogue) == ["AllowedOrigins", "SingleSignOn", "CustomDomain"]
    assert not stack.ids.keys() & {"SignIn", "Admin", "Records", "Cdn"}
    assert f'src="{stack.outputs["RelayUrl"]}pagewire.js"' in stack.outputs["ScriptTag"]
    assert f"--secret-id {stack.outputs['JoinKeySecret']} " in stack.outputs["ReadJoinKey"]
    assert re.fullmatch("[A-Za-z0-9]{32}", stack.secret("JoinKeySecret"))
    assert stack.secret("JoinKeySecret") not in stack.dialogue


@pytest.mark.parametrize("function", ["Socket", "Front", "SignIn", "Admin"])
async def test_a_bundle_is_pure_python_with_no_flet_mcp_or_moto(stack, function):
    files = list((stack.clone / ".aws-sam/build" / function).rglob("*"))
    names = {file.name for file in files}
    assert {"relay_lambda", "wire", "aws_lambda_powertools"} <= names
    assert not names & {"flet", "mcp", "moto", "local", "mobile_shell"}
    assert not [file for file in files if file.suffix in (".so", ".pyd")]


async def test_the_layer_is_compiled_for_lambdas_processor(stack):
    compiled = list((stack.clone / ".aws-sam/build/Jose/python").rglob("*.so"))
    assert any("cryptography" in file.parts for file in compiled)
    # The ELF header's machine, where 183 is arm64.
    assert {file.read_bytes()[18] for file in compiled} == {183}


async def test_the_table_logs_throttles_and_dashboard_are_set_for_production(stack):
    tables = stack.cloud.client("dynamodb")
    table = tables.describe_table(TableName=stack.ids["Table"])["Table"]
    assert table["BillingModeSummary"]["BillingMode"] == "PAY_PER_REQUEST"
    # ministack does not apply these, so they are read from the template as it was expanded.
    expanded = stack.cloud.client("cloudformation").get_template(StackName=stack.name, TemplateStage="Processed")
    declared = {name: resource.get("Properties") for name, resource in expanded["TemplateBody"]["Resources"].items()}
    assert declared["Table"]["SSESpecification"] == {"SSEEnabled": True}
    assert declared["Table"]["TimeToLiveSpecification"] == {"AttributeName": "expires", "Enabled": True}
    assert {"ThrottlingRateLimit", "ThrottlingBurstLimit"} <= declared["ApiliveStage"]["DefaultRouteSettings"].keys()
    assert declared["FrontUrl"]["InvokeMode"] == "RESPONSE_STREAM"
    # A function URL needs both.
    public = {each["Action"] for each in declared.values() if each and each.get("Principal") == "*"}
    assert public == {"lambda:InvokeFunctionUrl", "lambda:InvokeFunction"}
    groups = {group["logGroupName"]: group for group in stack.cloud.client("logs").describe_log_groups()["logGroups"]}
    for function in ("Socket", "Front"):
        assert groups[stack.function(function)["LoggingConfig"]["LogGroup"]]["retentionInDays"] == 90
    dashboard = stack.cloud.client("cloudwatch").get_dashboard(DashboardName=stack.ids["Dashboard"])
    metrics = [
        metric
        for widget in json.loads(dashboard["DashboardBody"])["widgets"]
        for metric in widget["properties"]["metrics"]
    ]
    assert {metric[1] for metric in metrics if metric[0] == "Pagewire"} == set(get_args(Metric))


async def test_doctor_passes_against_the_built_front(stack, front):
    status, report = await doctor(front, "--key", stack.secret("JoinKeySecret"), "--timeout", "120")
    assert status == 0, report + stack.logs()


async def test_the_built_front_serves_each_released_script(front):
    scripts = list(RELEASED.iterdir())
    assert scripts
    async with httpx2.AsyncClient(timeout=120) as http:
        for script in scripts:
            assert (await http.get(f"{front}/{script.name}")).content == script.read_bytes()


async def test_an_app_without_the_join_key_is_turned_away(front):
    status, report = await doctor(front)
    assert status == 1
    assert "This relay needs a join key" in report


@pytest.mark.parametrize("era", ERAS)
async def test_a_host_calls_a_browser_tab(stack, front, context, site, era):
    page = await open_page(context, site, stack, front)
    async with plain_host(await page.evaluate(SHARE), era) as host:
        assert text_of(await host.call("greet", who="cloud")) == "Hello cloud"


async def test_a_legacy_session_outlives_new_secrets_and_a_redeploy(stack, context, site):
    port = free_port()
    async with AsyncExitStack() as hosts:
        async with stack.front(port) as url:
            page = await open_page(context, site, stack, url)
            host = await hosts.enter_async_context(plain_host(await page.evaluate(SHARE), "legacy"))
            assert text_of(await host.call("greet", who="before")) == "Hello before"
        for output in ("JoinKeySecret", "SigningSecret"):
            fresh = secrets.token_hex(24)
            stack.cloud.client("secretsmanager").put_secret_value(SecretId=stack.outputs[output], SecretString=fresh)
        await stack.deploy_again("AllowedOrigins=loopback,https://new.example.com")
        async with stack.front(port):
            # The reloaded page still has the old key, and must open a new socket with it.
            await page.reload()
            await eventually(lambda: page.evaluate("async () => (await Pagewire.connect()).state === 'connected'"))
            assert text_of(await host.call("greet", who="after")) == "Hello after"


async def test_each_role_is_refused_what_its_function_does_not_need(stack):
    front, socket = stack.credentials("Front"), stack.credentials("Socket")
    row = {"id": {"S": "session#forged"}}
    forbidden = [
        (front, "secretsmanager", "get_secret_value", {"SecretId": stack.outputs["JoinKeySecret"]}),
        (front, "dynamodb", "put_item", {"TableName": stack.ids["Table"], "Item": row}),
        (front, "dynamodb", "scan", {"TableName": stack.ids["Table"]}),
        (socket, "dynamodb", "scan", {"TableName": stack.ids["Table"]}),
        (socket, "dynamodb", "delete_item", {"TableName": stack.ids["Table"], "Key": row}),
        (
            socket,
            "secretsmanager",
            "put_secret_value",
            {"SecretId": stack.outputs["JoinKeySecret"], "SecretString": "x"},
        ),
    ]
    for credentials, service, operation, arguments in forbidden:
        with pytest.raises(ClientError, match="AccessDenied"):
            getattr(stack.cloud.client(service, credentials), operation)(**arguments)


async def test_a_second_stack_in_the_account_shares_nothing_with_the_first(stack):
    await sam(stack.clone, "deploy", "--stack-name", "second", endpoint=stack.cloud.url)
    second = Stack(stack.cloud, stack.clone, "second")
    assert {name for name, physical in second.ids.items() if physical == stack.ids[name]} <= {"ApiliveStage"}
    with pytest.raises(ClientError, match="AccessDenied"):
        neighbour = stack.cloud.client("dynamodb", second.credentials("Socket"))
        neighbour.get_item(TableName=stack.ids["Table"], Key={"id": {"S": "born"}})
