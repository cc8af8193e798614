"""The public repositories that the benchmarks read, each at one commit. The labels are their authors'."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path


class FetchError(SystemExit):
    """Ends a benchmark with its message alone."""


def cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rejoinder" / "benchmarks"


@dataclass(frozen=True)
class Source:
    repository: str
    commit: str
    authors: str
    licence: str

    @property
    def url(self) -> str:
        return f"https://github.com/{self.repository}"

    @property
    def credit(self) -> str:
        return f"{self.authors}, {self.licence}. From {self.url} at {self.commit}."

    def paths(self) -> list[str]:
        return self._at_commit("ls-tree", "-rz", "--name-only", self.commit).split("\0")[:-1]

    def read(self, path: str) -> str:
        return self._at_commit("cat-file", "blob", f"{self.commit}:{path}")

    def _at_commit(self, *arguments: str) -> str:
        # The clone has no history, and git fetches each file only when it is read: some sources take 600 MB.
        clone = cache() / "sources" / self.commit
        if not (clone / "fetched").exists():
            clone.mkdir(parents=True, exist_ok=True)
            self._git(clone, "init", "--quiet", "--bare")
            self._git(clone, "config", "remote.origin.url", self.url)
            self._git(clone, "fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", self.commit)
            (clone / "fetched").touch()
        return self._git(clone, *arguments)

    def _git(self, clone: Path, *arguments: str) -> str:
        try:
            done = subprocess.run(
                ["git", f"--git-dir={clone}", *arguments],
                capture_output=True,
                check=False,
                env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
            )
        except FileNotFoundError:
            raise FetchError("The benchmarks fetch their data with git, which is not installed.") from None
        if done.returncode:
            raise FetchError(f"Could not fetch {self.url}:\n{done.stderr.decode(errors='replace').strip()}")
        return done.stdout.decode()


BANKING77 = Source(
    "PolyAI-LDN/task-specific-datasets",
    "57ec275d8078af65b7731c2a98be812d844a6d6b",
    "BANKING77, by Casanueva et al. (2020)",
    "CC BY 4.0",
)
HWU64 = Source(
    "RasaHQ/DIET-paper",
    "36be82f6a66be5d4b757e19c57eac747cf186f01",
    "NLU-Evaluation-Data, by Liu et al. (2019), as split for Rasa's DIET paper",
    "CC BY 4.0",
)
SNIPS = Source(
    HWU64.repository, HWU64.commit, "SNIPS, by Coucke et al. (2018), as split for Rasa's DIET paper", "CC0"
)
XSID = Source(
    "mainlp/xsid",
    "761d926c3f2e9f6bea13192d2f39cec1d04d9777",
    "xSID 0.7, by van der Goot et al. (2021)",
    "CC BY-SA 4.0",
)
HINT3 = Source(
    "hellohaptik/HINT3",
    "99965c892ea9a6801a87083d3861b0b04c91a4e7",
    "HINT3, by Arora et al. (2020)",
    "ODbL 1.0",
)
SCHEMA_GUIDED = Source(
    "google-research-datasets/dstc8-schema-guided-dialogue",
    "e852981ae34990f4358979625854259302feaa78",
    "Schema-Guided Dialogue, by Rastogi et al. (2020)",
    "CC BY-SA 4.0",
)
CLINC150 = Source(
    "clinc/oos-eval",
    "828f8093932c8fe6ca7936c3d2e52903b1c523de",
    "CLINC150, by Larson et al. (2019)",
    "CC BY 3.0",
)
CLAPNQ = Source(
    "primeqa/clapnq",
    "eb26840d130f4dcf4c4c5c12a47d0beffc9cc586",
    "CLAPNQ, by Rosenthal et al. (2024), drawn from Natural Questions and Wikipedia",
    "Apache-2.0, and the passages CC BY-SA",
)
CARBON_BOT = Source(
    "RasaHQ/carbon-bot", "5241112f10a52b2dfae7c01da0c6dd7dc401724f", "carbon-bot, by Rasa", "Apache-2.0"
)
FINANCIAL_DEMO = Source(
    "RasaHQ/financial-demo",
    "7627cebef1571d55855b886cf4ac20459af9566c",
    "financial-demo, by Rasa",
    "Apache-2.0",
)
HELPDESK_ASSISTANT = Source(
    "RasaHQ/helpdesk-assistant",
    "2e9f2258c6648488bd02af86ea2803de5a9fde04",
    "helpdesk-assistant, by Rasa",
    "Apache-2.0",
)
