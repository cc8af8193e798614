"""The benchmarks' fetching, from a repository made here that git takes for GitHub."""

import shutil
import subprocess
from dataclasses import replace
from functools import partial

import pytest

from benchmarks import public
from benchmarks.public.sources import FetchError, Source

FILES = {"domain.yml": "intents: [greet]\n", "data/nlu.yml": "# ann@example.com\n"}


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A bot whose repository has moved on since the commit that is pinned."""
    (bot := tmp_path / "hub/owner/bot").joinpath("data").mkdir(parents=True)
    settings = {f"url.{(tmp_path / 'hub').as_uri()}/.insteadOf": "https://github.com/", "user.name": "Test"}
    settings |= {"user.email": "test@example.com"}
    (tmp_path / "config").touch()
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def git(*words):
        return subprocess.check_output(["git", *words], cwd=bot, text=True).strip()

    def commit(files):
        for name, text in files.items():
            (bot / name).write_text(text)
        git("add", ".")
        git("commit", "-m", "Change")
        return git("rev-parse", "HEAD")

    git("init", "--quiet")
    for setting in (settings | {"uploadpack.allowFilter": "true"}).items():
        git("config", "--global", *setting)
    pinned = commit(FILES | {"data/nlu.yml": "# ann@gmail.com\n", "actions.py": ""})
    commit({"domain.yml": "intents: [later]\n"})
    return Source("owner/bot", pinned, "A bot, by its owner", "CC0")


def offer(monkeypatch, source, files=FILES):
    material = public.Material(partial(public.bots.bot, source), (source,), public.checksum(files))
    monkeypatch.setitem(public.MATERIALS, "bot", material)


def test_a_bot_is_fetched_once_at_its_commit_and_credited(source, monkeypatch, tmp_path):
    offer(monkeypatch, source)
    folder = public.fetched("bot")
    found = {str(it.relative_to(folder)): it.read_text() for it in folder.rglob("*") if it.is_file()}
    assert "A bot, by its owner, CC0" in found.pop("CREDITS")
    assert found == FILES
    shutil.rmtree(tmp_path / "hub")
    assert public.fetched("bot") == folder


def test_other_content_is_refused_and_not_kept(source, monkeypatch):
    offer(monkeypatch, source, FILES | {"domain.yml": ""})
    for _ in range(2):
        with pytest.raises(FetchError, match="bot has the checksum"):
            public.fetched("bot")


def test_a_source_that_is_out_of_reach_is_named_and_can_be_tried_again(source, monkeypatch):
    offer(monkeypatch, replace(source, repository="owner/gone"))
    with pytest.raises(FetchError, match=r"Could not fetch https://github\.com/owner/gone"):
        public.fetched("bot")
    offer(monkeypatch, source)
    assert (public.fetched("bot") / "domain.yml").exists()
