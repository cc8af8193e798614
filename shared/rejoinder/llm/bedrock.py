"""Bedrock's Converse, signed with the role or profile that the process has."""

import os
import threading
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ConnectionError, HTTPClientError

from rejoinder.connection_expiry import ConnectionExpiry
from rejoinder.jsontext import Json, as_list
from rejoinder.llm.completion import MAX_ANSWER_BYTES, Completion, TryFailedError, refusal, token_count
from rejoinder.llm.reading import Deployment

_INFERENCE = {
    "max_tokens": "maxTokens",
    "max_completion_tokens": "maxTokens",
    "temperature": "temperature",
    "top_p": "topP",
}
_KEYS = ("aws_access_key_id", "aws_secret_access_key", "aws_session_token")
_CUT_SHORT = ("max_tokens", "content_filtered", "guardrail_intervened", "model_context_window_exceeded")


class BedrockCaller:
    def __init__(self, deployment: Deployment) -> None:
        self._deployment, self._request = deployment, _request(deployment)
        self._lock = threading.Lock()
        self._client: Any = None
        self._expiry = ConnectionExpiry(lambda: self._client.close())

    def complete(self, prompt: str, seconds: float) -> Completion:
        messages = [{"role": "user", "content": [{"text": prompt}]}]
        try:
            answer = self._connected().converse(messages=messages, **self._request)
        except ClientError as error:
            raise _refusal(error.response) from None
        except (ConnectionError, HTTPClientError) as error:
            raise TryFailedError(f"did not answer ({type(error).__name__}).", retry_after=0) from None
        except BotoCoreError as error:
            raise TryFailedError(f"could not be called ({type(error).__name__}).") from None
        blocks = answer.get("output", {}).get("message", {}).get("content")
        if not isinstance(blocks, list):
            raise TryFailedError("answered with no text.")
        # A model's reasoning comes in blocks of another kind.
        text, usage = "".join(block.get("text", "") for block in blocks), answer.get("usage", {})
        if len(text) > MAX_ANSWER_BYTES:
            raise TryFailedError("answered with more than 1 MiB.")
        return Completion(
            text,
            token_count(usage.get("inputTokens")),
            token_count(usage.get("outputTokens")),
            is_cut_short=answer.get("stopReason") in _CUT_SHORT,
        )

    def _connected(self) -> Any:
        """Made at the first call, since looking for credentials may itself call out."""
        with self._lock:
            self._client = self._client or _client(self._deployment)
        self._expiry.check()
        return self._client


def _refusal(response: Any) -> TryFailedError:
    about, code = response.get("ResponseMetadata", {}), response.get("Error", {}).get("Code")
    if code == "AccessDeniedException":
        return TryFailedError("may not be called by this role. On a stack, list its ARN in BedrockModels.")
    return refusal(about.get("HTTPStatusCode", 400), code, about.get("HTTPHeaders", {}))


def _client(deployment: Deployment) -> Any:
    texts, timeout = deployment.texts, deployment.timeout
    # On Lambda these variables hold the role's keys, which work only together with its session token.
    has_own_keys = texts[_KEYS[0]] not in ("", os.environ.get("AWS_ACCESS_KEY_ID"))
    session: Any = botocore.session.get_session()
    return session.create_client(
        "bedrock-runtime",
        region_name=texts["aws_region_name"],
        endpoint_url=texts["api_base"] or None,
        config=Config(connect_timeout=timeout, read_timeout=timeout, retries={"total_max_attempts": 1}),
        **{key: texts[key] or None for key in _KEYS if has_own_keys},
    )


def _request(deployment: Deployment) -> Json:
    given = deployment.parameters
    inference = {name: given[key] for key, name in _INFERENCE.items() if key in given}
    if "stop" in given:
        inference["stopSequences"] = as_list(given["stop"])
    others = ({"top_k": given["top_k"]} if "top_k" in given else {}) | deployment.extra_body
    request = {
        "modelId": deployment.model.removeprefix("converse/"),
        "inferenceConfig": inference,
        "additionalModelRequestFields": others,
    }
    return {key: value for key, value in request.items() if value}
