"""A CloudFormation custom resource: makes the model that `sam build` put in this function live."""

import logging
import os
from pathlib import Path
from typing import Any

import urllib3

from rejoinder.aws.archives import Archives
from rejoinder.aws.installing import install_model, uninstall
from rejoinder.aws.pointer import PointerStore
from rejoinder.aws.upgrading import copy_pointer, copy_variables
from rejoinder.jsontext import Json, dumps
from rejoinder.lambdas.environment import stack
from rejoinder.lambdas.observing import observed

logger = logging.getLogger(__name__)


@observed
def handler(event: Json, context: Any) -> None:
    try:
        archives, pointers = Archives(stack("BUCKET")), PointerStore(stack("TABLE"))
        outcome: Json = {"Status": "SUCCESS"}
        if event["RequestType"] == "Delete":
            uninstall(event["StackId"], stack("TABLE"), archives.bucket)
        else:
            if "Format" not in event.get("OldResourceProperties", {}):
                # Secrets may be pushed before a first deployment, but any pointer is then another stack's.
                copy_variables(stack("NAME"))
                if event["RequestType"] == "Update":
                    copy_pointer(stack("NAME"), pointers)
            outcome["Data"] = {
                "Model": install_model(Path(os.environ["LAMBDA_TASK_ROOT"]), archives, pointers)
            }
    except Exception as error:
        logger.exception("The model could not be installed.")
        # A failure here must not keep a stack from being deleted.
        outcome = {
            "Status": "SUCCESS" if event["RequestType"] == "Delete" else "FAILED",
            "Reason": str(error)[:500],
        }
    echoed = {key: event[key] for key in ("StackId", "RequestId", "LogicalResourceId")}
    # With another id, CloudFormation would follow an update with a deletion.
    body = dumps(outcome | echoed | {"PhysicalResourceId": event.get("PhysicalResourceId", "model")})
    retries = urllib3.Retry(5, backoff_factor=1, status_forcelist=(500, 502, 503, 504))
    urllib3.request(
        "PUT", event["ResponseURL"], body=body, headers={"Content-Type": ""}, retries=retries, timeout=20
    )
