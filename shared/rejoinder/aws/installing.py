"""What a deployment does to the pointer."""

import logging
from dataclasses import replace
from pathlib import Path

from rejoinder.aws.archives import Archives
from rejoinder.aws.pointer import Pointer, PointerParameter
from rejoinder.model.archive import SUFFIX

logger = logging.getLogger(__name__)

# The subfolder with the models of rooms' other assistants.
BESIDE = "beside"


def install_model(request_type: str, folder: Path, archives: Archives, parameter: PointerParameter) -> None:
    """`folder` holds the built archive, unless that was too large to travel with the stack."""
    if request_type == "Delete":
        parameter.delete()
        return
    # A new stack has a new bucket, so a pointer left by an earlier one of its name means nothing.
    pointer = Pointer() if request_type == "Create" else parameter.read()
    for archive in folder.glob(f"*{SUFFIX}"):
        if (name := archives.push(archive)) != pointer.deployed:
            pointer = replace(pointer.promoted(name), deployed=name)
            logger.info("The model %s is live.", name)
    beside = {archive.name: archives.push(archive) for archive in folder.glob(f"{BESIDE}/*{SUFFIX}")}
    parameter.write(replace(pointer, beside=pointer.beside | beside))
