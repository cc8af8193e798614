"""Cold starts and memory of the built functions under Lambda's runtime client, as one JSON line.

    python -m benchmarks.cold_start

A cold start runs from launching the process, with an empty disk, to its first reply. AWS is emulated by moto
on loopback. It is set against a process that only imports the libraries' modules that the function loaded.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.servers import OURS
from rejoinder.aws.archives import Archives
from rejoinder.aws.configuration import Configuration
from rejoinder.aws.installing import install_model
from rejoinder.aws.pointer import PointerStore
from rejoinder.aws.template import read_template
from rejoinder.local.instance import Result
from rejoinder.local.stack import NAME, LocalStack
from tests.aws.helpers import ADMIN_TOKEN, sample
from tests.support.lambda_runtime import RuntimeInstance, lambda_environment, runtime

ROOT = Path(__file__).parents[1]
FUNCTIONS = ("WebhookFunction", "ParseFunction", "InstallFunction")
WARM_EVENTS = 30
# Python also lists the optional modules that a library looked for in vain.
_IMPORT = """
import sys
for name in sys.argv[1:]:
    try:
        __import__(name)
    except ImportError:
        pass
print(flush=True)
input()
"""


def build(folder):
    """What `sam build` makes, for the functions that are measured."""
    template = read_template(ROOT / "template.yaml")
    resources = {name: resource.get("Properties", {}) for name, resource in template["Resources"].items()}
    layers = {layer["Ref"] for name in FUNCTIONS for layer in resources[name]["Layers"]}
    for name in (*layers, *FUNCTIONS):
        subprocess.run([OURS, "package", name, folder / name], cwd=ROOT, stdout=sys.stderr, check=True)
    for name, properties in resources.items():
        properties |= {key: name for key in ("CodeUri", "ContentUri") if key in properties}
    (folder / "template.yaml").write_text(json.dumps(template))
    return folder


def telegram_event():
    event = sample("webhook") | {"body": json.dumps(sample("messengers/telegram"))}
    event["headers"]["x-telegram-bot-api-secret-token"] = "secret"
    event["requestContext"]["http"]["path"] = "/webhooks/telegram/webhook"
    return event


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def launched(launch, variables, output=subprocess.DEVNULL):
    with tempfile.TemporaryDirectory() as disk:
        instance = RuntimeInstance(
            launch, under_role=False, output=output, variables=variables | {"TMPDIR": disk}
        )
        try:
            yield instance
        finally:
            instance.stop()


def ask(instance, event):
    answer = json.loads(instance.invoke(json.dumps(event).encode()).payload)
    assert answer.get("statusCode") == 200, answer


def survey(launch, event, variables):
    """The libraries' modules that the first reply loads, and the peak memory of some more replies."""
    with (
        tempfile.NamedTemporaryFile() as log,
        launched(launch, variables | {"PYTHONPROFILEIMPORTTIME": "1"}, log) as instance,
    ):
        ask(instance, event)
        lines = Path(log.name).read_text().splitlines()
        for _ in range(WARM_EVENTS):
            ask(instance, event)
        megabytes = instance.peak_megabytes()
    loaded = [line.rpartition("|")[2].strip() for line in lines if line.startswith("import time:")][1:]
    others = {"app", "rejoinder", *sys.stdlib_module_names}
    return [name for name in loaded if name.partition(".")[0] not in others], megabytes


def cold_start(launch, event, variables):
    began = time.perf_counter()
    with launched(launch, variables) as instance:
        ask(instance, event)
        return {"wall": time.perf_counter() - began, "cpu": cpu_seconds(instance.process.pid)}


def bare_import(launch, modules):
    command = [runtime()[0], "-S", "-B", "-c", _IMPORT, *modules]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    began = time.perf_counter()
    with subprocess.Popen(command, env=lambda_environment(launch), **pipes) as process:
        assert process.stdout.readline()
        figures = {"wall": time.perf_counter() - began, "cpu": cpu_seconds(process.pid)}
        process.communicate(b"\n")
    return figures


def measure(launch, event, variables, runs):
    modules, megabytes = survey(launch, event, variables)
    ours, bare = [], []
    for _ in range(runs):
        ours.append(cold_start(launch, event, variables))
        bare.append(bare_import(launch, modules))
    figures = {"peak_mb": round(megabytes), "library_modules": len(modules)}
    for clock in ("wall", "cpu"):
        cold, imported = (statistics.median(run[clock] for run in side) for side in (ours, bare))
        figures |= {f"{clock}_ms": round(cold * 1000), f"import_{clock}_ms": round(imported * 1000)}
        figures[f"{clock}_ratio"] = round(cold / imported, 2)
    return figures


class _Idle:
    """Stands for the functions that the stream and queues would start, which must not take the CPU."""

    alive = True

    def __init__(self, launch):
        pass

    def invoke(self, payload):
        return Result(b"{}")

    def stop(self):
        pass


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, help="the output of `sam build` (default: build afresh)")
    parser.add_argument("--runs", type=int, default=9, help="launches to take the median of")
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalStack((built := args.build or build(Path(folder))) / "template.yaml", start=_Idle) as stack,
    ):
        secret = {
            "SecretId": stack.outputs["AdminSecret"],
            "SecretString": json.dumps({"auth_token": ADMIN_TOKEN}),
        }
        stack.emulator.client("secretsmanager").put_secret_value(**secret)
        install_model(
            built / "InstallFunction", Archives(stack.outputs["Bucket"]), PointerStore(stack.outputs["Table"])
        )
        Configuration(credentials={"telegram": {"access_token": "1:a", "secret_token": "secret"}}).write(
            Path(folder)
        )
        webhook, parse = (stack.functions.launches[f"{NAME}-{name}Function"] for name in ("Webhook", "Parse"))
        figures = {
            "turn": measure(webhook, sample("webhook"), {}, args.runs),
            "parse": measure(parse, sample("parse"), {}, args.runs),
            "acknowledge": measure(webhook, telegram_event(), {"STACK_CONFIG_DIR": folder}, args.runs),
        }
    for clock in ("wall", "cpu"):
        share = figures["acknowledge"][f"{clock}_ms"] / figures["turn"][f"{clock}_ms"]
        figures["acknowledge"][f"{clock}_share_of_turn"] = round(share, 2)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
