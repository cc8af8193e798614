"""What a deployment does beside CloudFormation: it installs the model, or clears up after a failure."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path

from rejoinder.aws.archives import PREFIX, Archives
from rejoinder.aws.clients import client, delete_all_versions
from rejoinder.aws.pointer import Pointer, PointerStore
from rejoinder.model.archive import SUFFIX

logger = logging.getLogger(__name__)

# The subfolder with the models of rooms' other assistants.
BESIDE = "beside"


def install_model(folder: Path, archives: Archives, pointers: PointerStore) -> str:
    """Returns a short mark that differs with the model that is then live.

    `folder` holds the built archive, unless that was too large to travel with the stack.
    """
    built = [archives.push(archive) for archive in folder.glob(f"*{SUFFIX}")]
    beside = {archive.name: archives.push(archive) for archive in folder.glob(f"{BESIDE}/*{SUFFIX}")}

    def installed(pointer: Pointer) -> Pointer:
        for name in built:
            if name != pointer.deployed:
                pointer = replace(pointer.promoted(name), deployed=name)
        return replace(pointer, beside=pointer.beside | beside)

    live = pointers.update(installed).live
    logger.info("The model %s is live.", live)
    return hashlib.sha256(str(live).encode()).hexdigest()[:8]


def uninstall(stack_id: str, table: str, bucket: str) -> None:
    """After a failed first deployment, this lets the rollback remove the table and the bucket."""
    status = client("cloudformation").describe_stacks(StackName=stack_id)["Stacks"][0]["StackStatus"]
    # The rollback of an update has a status of its own.
    if status != "ROLLBACK_IN_PROGRESS":
        return
    dynamodb = client("dynamodb")
    delete_all_versions(bucket, PREFIX)
    if dynamodb.describe_table(TableName=table)["Table"].get("DeletionProtectionEnabled"):
        dynamodb.update_table(TableName=table, DeletionProtectionEnabled=False)
