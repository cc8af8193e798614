"""Cold starts and memory of the built functions under Lambda's runtime client, as one JSON line.

    python -m benchmarks.cold_start

A cold start runs from launching the process, with an empty disk, to its first reply, so it includes fetching
the model. AWS is emulated by moto on loopback, which needs no TLS. Each launch is followed by a process that
only imports the libraries' modules that the function loaded, and the figures are medians of each.

`turn`, `parse` and `acknowledge` (a messenger's message) are the bike shop's, which has stories. `flows` is a
turn of the clinic that starts a flow, and `documents` one that it answers from its documents. A cold start
uses a second core if there is one, so its CPU time may be more than its time on the clock.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from functools import partial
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
FOR_THE_CLINIC = {"flows": "I want to book an appointment", "documents": "Is there parking?"}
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
    # Only these two differ with the project.
    clinic = ROOT / "examples/clinic"
    for name in ("ProjectLayer", "InstallFunction"):
        command, variables = (
            [OURS, "package", name, folder / "clinic" / name],
            {"REJOINDER_PROJECT": str(clinic)},
        )
        subprocess.run(command, cwd=ROOT, env=os.environ | variables, stdout=sys.stderr, check=True)
    for name, properties in resources.items():
        properties |= {key: name for key in ("CodeUri", "ContentUri") if key in properties}
    (folder / "template.yaml").write_text(json.dumps(template))
    return folder


def rest_event(text):
    return sample("webhook") | {"body": json.dumps({"sender": "SENDER", "message": text})}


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
    # A second turn of one conversation would be another kind of turn.
    payload = json.dumps(event).replace("SENDER", uuid.uuid4().hex)
    answer = json.loads(instance.invoke(payload.encode()).payload)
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


def measure(cases, runs):
    """The cases take turns, so that a machine whose pace varies slows each alike."""
    surveys, samples = {}, {name: ([], []) for name in cases}
    for _ in range(runs):
        for name, (prepare, launch, event, variables) in cases.items():
            prepare()
            if name not in surveys:
                surveys[name] = survey(launch, event, variables)
            samples[name][0].append(cold_start(launch, event, variables))
            samples[name][1].append(bare_import(launch, surveys[name][0]))
    figures = {}
    for name, (modules, megabytes) in surveys.items():
        row = figures[name] = {"peak_mb": round(megabytes), "library_modules": len(modules)}
        for clock in ("wall", "cpu"):
            cold, imported = (statistics.median(run[clock] for run in side) for side in samples[name])
            row |= {f"{clock}_ms": round(cold * 1000), f"import_{clock}_ms": round(imported * 1000)}
            row[f"{clock}_ratio"] = round(cold / imported, 2)
            row[f"{clock}_share_of_turn"] = round(row[f"{clock}_ms"] / figures["turn"][f"{clock}_ms"], 2)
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


def cases_on(stack, built, scratch):
    """For each, what makes its model live, its function, its event and its variables."""
    secret = {
        "SecretId": stack.outputs["AdminSecret"],
        "SecretString": json.dumps({"auth_token": ADMIN_TOKEN}),
    }
    stack.emulator.client("secretsmanager").put_secret_value(**secret)
    Configuration(credentials={"telegram": {"access_token": "1:a", "secret_token": "secret"}}).write(scratch)
    stored = Archives(stack.outputs["Bucket"]), PointerStore(stack.outputs["Table"])
    shop, clinic = (
        partial(install_model, it / "InstallFunction", *stored) for it in (built, built / "clinic")
    )
    webhook, parse = (stack.functions.launches[f"{NAME}-{name}Function"] for name in ("Webhook", "Parse"))
    layer = built / "clinic/ProjectLayer"
    of_clinic = {"STACK_PROJECT_DIR": str(layer / "project"), "STACK_CONFIG_DIR": str(layer / "config")}
    return {
        "turn": (shop, webhook, sample("webhook"), {}),
        "parse": (shop, parse, sample("parse"), {}),
        "acknowledge": (shop, webhook, telegram_event(), {"STACK_CONFIG_DIR": str(scratch)}),
    } | {name: (clinic, webhook, rest_event(text), of_clinic) for name, text in FOR_THE_CLINIC.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, help="a folder in which to keep the build, or to find it")
    parser.add_argument("--runs", type=int, default=9, help="launches to take the median of")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if not ((built := (args.build or Path(folder)).resolve()) / "template.yaml").is_file():
            build(built)
        with LocalStack(built / "template.yaml", start=_Idle) as stack:
            print(json.dumps(measure(cases_on(stack, built, Path(folder)), args.runs)))


if __name__ == "__main__":
    main()
