"""The real template, built by `sam` and deployed to ministack, which enforces its IAM roles on loopback."""

import asyncio
import json
import os
import platform
import re
import shutil
import socket
import sys
from contextlib import asynccontextmanager

import boto3
import httpx2

from scripts.environment import ROOT, tool
from tests.support.host import eventually
from tests.support.processes import command

# ministack's name for the account's root user.
ADMIN = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
_LAYER = ".aws-sam/build/Jose/python"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def copy_of_the_clone(folder):
    """What `sam` reads. A guided deploy writes to samconfig.toml, so it must not run in the checkout."""
    for name in ("infra", "relay_lambda", "pagewire", "scripts/pins"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "samconfig.toml", folder)
    return folder


async def sam(clone, *arguments, endpoint="http://127.0.0.1:9", answers=""):
    private = {"HOME": clone, "AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}
    # pip keeps the person's own settings, such as their package index.
    environment = os.environ | ADMIN | {"AWS_ENDPOINT_URL": endpoint, "SAM_CLI_POLL_DELAY": "0.2"}
    process = await asyncio.create_subprocess_exec(
        tool("sam"),
        *arguments,
        cwd=clone,
        env=environment | ({} if arguments[0] == "build" else private),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output = (await process.communicate(answers.encode()))[0].decode()
    assert process.returncode == 0, output
    return output


@asynccontextmanager
async def server(program, environment, ready, log):
    """A child process, from when it answers at `ready`."""

    async def answers():
        assert process.returncode is None, log.read_text()
        try:
            return (await http.get(ready)).is_success
        except httpx2.TransportError:
            return False

    with log.open("ab") as output:
        process = await asyncio.create_subprocess_exec(
            program, env=environment, cwd=log.parent, stdout=output, stderr=output
        )
    try:
        async with httpx2.AsyncClient() as http:
            await eventually(answers, 90)
        yield
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()


class Cloud:
    def __init__(self, url, folder):
        self.url, self.folder = url, folder
        # Like Lambda's runtime, this Python has boto3, and none of the libraries that the bundles must bring.
        self.environment = {
            "PATH": os.pathsep.join([str(tool("ministack").parent), os.defpath]),
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "AWS_ENDPOINT_URL": url,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def client(self, service, credentials=ADMIN):
        keys = {name.lower(): value for name, value in credentials.items()}
        return boto3.client(service, endpoint_url=self.url, **keys)


@asynccontextmanager
async def ministack(folder, variables):
    port = free_port()
    cloud = Cloud(f"http://127.0.0.1:{port}", folder)
    cloud.environment |= variables
    settings = {
        "AUTH": "true",
        "BIND_HOST": "127.0.0.1",
        "GATEWAY_PORT": str(port),
        "SFTP_ENABLED": "0",
        "IOT_MTLS_ENABLED": "0",
        "LAMBDA_EXECUTOR": "local",
        "DOCKER_HOST": f"unix://{folder}/no-docker",
    }
    health = f"{cloud.url}/_ministack/health"
    async with server(tool("ministack"), cloud.environment | ADMIN | settings, health, folder / "ministack.log"):
        yield cloud


class Stack:
    def __init__(self, cloud, clone, name, dialogue=""):
        self.cloud, self.clone, self.name, self.dialogue = cloud, clone, name, dialogue
        self._describe()

    def _describe(self):
        cloud, name = self.cloud, self.name
        formation = cloud.client("cloudformation")
        described = formation.describe_stacks(StackName=name)["Stacks"][0]
        self.outputs = {output["OutputKey"]: output["OutputValue"] for output in described["Outputs"]}
        resources = formation.describe_stack_resources(StackName=name)["StackResources"]
        self.ids = {resource["LogicalResourceId"]: resource["PhysicalResourceId"] for resource in resources}
        self.gateway = f"{cloud.url}/_aws/execute-api/{self.ids['Api']}/live"
        self._readdress()

    def _readdress(self):
        """The only change to what was deployed: ministack serves the API at another address than AWS does."""
        variables = self.variables("Socket") | {"PAGEWIRE_GATEWAY_URL": self.gateway}
        self.cloud.client("lambda").update_function_configuration(
            FunctionName=self.ids["Socket"], Environment={"Variables": variables}
        )

    async def deploy_again(self, *parameters):
        await sam(self.clone, "deploy", "--parameter-overrides", *parameters, endpoint=self.cloud.url)
        self._describe()

    async def build_layer_for_this_machine(self):
        """ministack runs the functions here, where the layer that is built for Lambda's processor would not load."""
        layer, template = self.clone / _LAYER, self.clone / "infra/template.yaml"
        runtime, processor = "python{}.{}".format(*sys.version_info), platform.machine().replace("aarch64", "arm64")
        original = template.read_text()
        template.write_text(re.sub(r"(?<=Runtime: )\S+", runtime, original).replace("[arm64]", f"[{processor}]"))
        shutil.rmtree(layer)
        bundle = await asyncio.create_subprocess_exec(sys.executable, self.clone / "infra/bundle.py", "jose", layer)
        assert await bundle.wait() == 0
        template.write_text(original)

    def logs(self):
        return "".join(f"\n{log.name}:\n{log.read_text()[-3000:]}" for log in self.cloud.folder.glob("*.log"))

    def function(self, name):
        return self.cloud.client("lambda").get_function_configuration(FunctionName=self.ids[name])

    def variables(self, function):
        return self.function(function)["Environment"]["Variables"]

    def secret(self, output):
        return self.cloud.client("secretsmanager").get_secret_value(SecretId=self.outputs[output])["SecretString"]

    def credentials(self, function):
        """A session of the function's role, which Lambda would hand to it."""
        role, iam = self.function(function)["Role"], self.cloud.client("iam")
        trust = iam.get_role(RoleName=role.rpartition("/")[2])["Role"]["AssumeRolePolicyDocument"]
        account = f"arn:aws:iam::{role.split(':')[4]}:root"
        trust["Statement"].append({"Effect": "Allow", "Principal": {"AWS": account}, "Action": "sts:AssumeRole"})
        iam.update_assume_role_policy(RoleName=role.rpartition("/")[2], PolicyDocument=json.dumps(trust))
        session = self.cloud.client("sts").assume_role(RoleArn=role, RoleSessionName=function)["Credentials"]
        return {
            "AWS_ACCESS_KEY_ID": session["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": session["SecretAccessKey"],
            "AWS_SESSION_TOKEN": session["SessionToken"],
        }

    @asynccontextmanager
    async def front(self, port=None):
        """The built front, started by its handler as the Web Adapter would, which ministack cannot run."""
        port = port or free_port()
        addresses = {
            "PORT": str(port),
            "PAGEWIRE_GATEWAY_URL": self.gateway,
            "PAGEWIRE_SOCKET_URL": self.gateway.replace("http", "ws", 1),
        }
        variables = self.variables("Front")
        if any(f":{self.name}-jose:" in layer["Arn"] for layer in self.function("Front")["Layers"]):
            addresses["PYTHONPATH"] = str(self.clone / _LAYER)
        environment = self.cloud.environment | variables | addresses | self.credentials("Front")
        handler = self.clone / ".aws-sam/build/Front" / self.function("Front")["Handler"]
        url = f"http://127.0.0.1:{port}"
        ready = url + variables["AWS_LWA_READINESS_CHECK_PATH"]
        async with server(handler, environment, ready, self.cloud.folder / "front.log"):
            yield url


@asynccontextmanager
async def deployed(folder, variables=None):
    """A stack made by the documented commands. The functions also get `variables`."""
    clone = copy_of_the_clone(folder)
    await sam(clone, "build")
    async with ministack(folder, variables or {}) as cloud:
        # Stack name, region, three parameters, three of SAM's own questions, the public URL, and where to save it.
        answers = "\n".join(["", "", "loopback", "", "", "", "", "", "y", "", "", "", ""])
        dialogue = await sam(clone, "deploy", "--guided", endpoint=cloud.url, answers=answers)
        yield Stack(cloud, clone, "pagewire", dialogue)


async def doctor(*arguments, **options):
    """The exit status and the report of `pagewire doctor`."""
    async with command("doctor", *arguments, **options) as process:
        report = await process.stdout.read()
        return await process.wait(), report.decode()
