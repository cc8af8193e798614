"""Sizes and contents of what `sam build` made. `.ci/deploy-check` runs this."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from rejoinder.aws.build.artifacts import MAX_FUNCTION_BYTES, MAX_PROJECT_BYTES, folder_size
from rejoinder.aws.build.packages import lambda_python
from rejoinder.aws.template import read_template
from tests.support.server import ROOT, copy_of, rejoinder

BUILD = Path(os.environ["REJOINDER_BUILT"]).resolve()
RESOURCES = read_template(BUILD / "template.yaml")["Resources"]
_ELF_MACHINES = {"x86_64": 62, "arm64": 183}


@pytest.fixture(scope="module", params=list(_ELF_MACHINES))
def built(request, tmp_path_factory):
    """Each resource's folder. Only those with compiled libraries are built a second time."""
    folders = {folder.name: folder for folder in BUILD.iterdir() if folder.is_dir()}
    if request.param == "arm64":
        for name in [
            name for name, folder in folders.items() if any(folder.rglob("*.so")) or name == "TrainingLayer"
        ]:
            folders[name] = tmp_path_factory.mktemp(name)
            command = Path(sys.executable).with_name("rejoinder")
            subprocess.run([command, "package", name, folders[name], "--architecture", "arm64"], check=True)
    return request.param, folders


def test_each_function_fits_with_the_largest_project_that_the_build_takes(built):
    architecture, folders = built
    sizes = {name: folder_size(folder) for name, folder in folders.items()}
    print(architecture, "MiB:", {name: size >> 20 for name, size in sizes.items() if size >> 20})
    sizes["ProjectLayer"] = MAX_PROJECT_BYTES
    totals = {
        name: sizes[name] + sum(sizes[layer["Ref"]] for layer in resource["Properties"].get("Layers", []))
        for name, resource in RESOURCES.items()
        if resource["Type"] == "AWS::Serverless::Function"
    }
    print(f"The fullest function has {(MAX_FUNCTION_BYTES - max(totals.values())) / 2**20:.1f} MiB to spare.")
    assert len(totals) >= 10 and max(totals.values()) < MAX_FUNCTION_BYTES


def test_every_library_is_for_that_processor(built):
    architecture, folders = built
    machines = set()
    for library in (path for folder in folders.values() for path in folder.rglob("*.so")):
        with library.open("rb") as file:
            machines.add(int.from_bytes(file.read(20)[18:], "little"))
    assert machines == {_ELF_MACHINES[architecture]}


def test_the_layers_carry_bytecode_and_our_own_service_models():
    assert any((BUILD / "CoreLayer/python/rejoinder/aws/service_models").glob("ssm/*/service-2.json"))
    assert (BUILD / "CoreLayer/python/rejoinder/__pycache__/settings.cpython-313.pyc").is_file()
    assert (BUILD / "InferenceLayer/python/numpy/__pycache__/__init__.cpython-313.pyc").is_file()


def test_the_layers_alone_run_flows_without_an_llm_and_answer_from_documents(tmp_path):
    project = copy_of(ROOT / "examples/clinic", tmp_path)
    rejoinder(project, "train")
    path = os.pathsep.join(f"{BUILD / layer}/python" for layer in ("CoreLayer", "InferenceLayer"))
    script = (
        "import asyncio, sys; from rejoinder import Agent; agent = Agent.load('models')\n"
        "for text in sys.argv[1:]: print(asyncio.run(agent.handle_text(text)))"
    )
    texts = ["book an appointment on Tuesday at 3", "where can I park?"]
    command = [lambda_python(), "-S", "-B", "-c", script, *texts]
    done = subprocess.run(command, cwd=project, env={"PYTHONPATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    asked, answered = done.stdout.splitlines()
    assert "patient's name?" in asked and "Source: " in answered, done.stderr


def test_a_project_that_adds_openai_and_pandas_fits_and_can_import_them(tmp_path):
    project = copy_of(ROOT / "tests/aws/bot", tmp_path)
    rejoinder(project, "init", "--aws")
    (project / "layers/project/requirements.txt").write_text("openai\npandas\n")
    rejoinder(project, "package", "ProjectLayer", layer := tmp_path / "layer")
    print("With openai and pandas, MiB:", folder_size(layer) >> 20)
    path = os.pathsep.join(f"{it}/python" for it in (BUILD / "CoreLayer", BUILD / "InferenceLayer", layer))
    script = "import openai, pandas; openai.OpenAI(api_key='x'); assert pandas.Series([1, 2]).sum() == 3"
    subprocess.run([lambda_python(), "-S", "-B", "-c", script], env={"PYTHONPATH": path}, check=True)
