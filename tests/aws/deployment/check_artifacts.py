"""Sizes and contents of what `sam build` made. `.ci/deploy-check` runs this."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from rejoinder.aws.build.artifacts import MAX_FUNCTION_BYTES, folder_size
from rejoinder.aws.template import read_template

BUILD = Path(os.environ["REJOINDER_BUILT"]).resolve()
RESOURCES = read_template(BUILD / "template.yaml")["Resources"]
_ELF_MACHINES = {"x86_64": 62, "arm64": 183}


@pytest.fixture(scope="module", params=list(_ELF_MACHINES))
def built(request, tmp_path_factory):
    """Each resource's folder. Only those with compiled libraries are built a second time."""
    folders = {folder.name: folder for folder in BUILD.iterdir() if folder.is_dir()}
    if request.param == "arm64":
        for name in [name for name, folder in folders.items() if any(folder.rglob("*.so"))]:
            folders[name] = tmp_path_factory.mktemp(name)
            command = Path(sys.executable).with_name("rejoinder")
            subprocess.run([command, "package", name, folders[name], "--architecture", "arm64"], check=True)
    return request.param, folders


def test_each_function_fits_with_its_layers(built):
    architecture, folders = built
    sizes = {name: folder_size(folder) for name, folder in folders.items()}
    totals = {
        name: sizes[name] + sum(sizes[layer["Ref"]] for layer in resource["Properties"].get("Layers", []))
        for name, resource in RESOURCES.items()
        if resource["Type"] == "AWS::Serverless::Function"
    }
    print(architecture, "MiB:", {name: total >> 20 for name, total in totals.items()})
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
