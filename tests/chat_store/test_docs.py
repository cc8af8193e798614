import asyncio
import re
from pathlib import Path
from types import SimpleNamespace

from rasa_sdk.executor import CollectingDispatcher

PAGE = Path(__file__).parents[2] / "docs/guides/chat-memory.md"


def test_the_pages_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The default tokenizer would be read from here, in place of the copy that LlamaIndex ships.
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)), names)  # noqa: S102
    assert names["store"].get_keys() == ["ada", "grace"]

    dispatcher, tracker = CollectingDispatcher(), SimpleNamespace(events=[{"event": "user", "text": "Why?"}])
    asyncio.run(names["ActionAskLlm"]().run(dispatcher, tracker, {}))
    assert "user: Why?" in dispatcher.messages[0]["text"]
