"""A private Ollama with real models, all kept in one cache folder."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from toolsoak.demo.daemon import Daemon, free_port
from toolsoak.demo.programs import Program, locked
from toolsoak.demo.weights import Weights
from toolsoak.errors import ToolsoakError
from toolsoak.text import excerpt

OLLAMA = Program("ollama", "ollama 0.24.* cpu*")


@dataclass(frozen=True)
class PrivateOllama:
    cache: Path
    threads: int
    say: Callable[[str], None]

    def missing(self, wanted: Sequence[Weights]) -> list[Weights]:
        manifests = self.cache / "models" / "manifests"
        return [each for each in wanted if not any(manifests.glob(f"*/*/{each.without_tools.replace(':', '/')}"))]

    def downloads(self, wanted: Sequence[Weights]) -> list[str]:
        """What `serve` would fetch."""
        program = [] if OLLAMA.find(self.cache / "programs") else ["Ollama, from conda-forge (51 MB installed)"]
        return program + [
            f"{each.repository}, from huggingface.co ({each.gigabytes} GB)" for each in self.missing(wanted)
        ]

    @contextmanager
    def serve(self, wanted: Sequence[Weights]) -> Iterator[str]:
        """Fetch what is missing, and yield the server's URL."""
        with ExitStack() as stack:
            # Ollama deletes unfinished models as it starts, so only one may start or convert at a time.
            with locked(self.cache):
                self._check_disk(wanted)
                url = stack.enter_context(self._running())
                for weights in self.missing(wanted):
                    self._convert(url, weights)
                for weights in wanted:
                    self._create(url, weights.with_tools, weights.without_tools, f"{weights.family}-tools")
            yield url

    def _check_disk(self, wanted: Sequence[Weights]) -> None:
        needed = sum(each.gigabytes_to_build for each in self.missing(wanted))
        free = shutil.disk_usage(self.cache).free / 1e9
        if free < needed:
            raise ToolsoakError(
                f"Converting the models needs {needed:.1f} GB in {self.cache}, which has {free:.1f} GB free. "
                "Make room, choose a smaller --size, or set XDG_CACHE_HOME to a folder on another disk."
            )

    @contextmanager
    def _running(self) -> Iterator[str]:
        url = f"http://127.0.0.1:{free_port()}"
        log = self.cache / "ollama.log"
        log.unlink(missing_ok=True)
        daemon = Daemon(
            [self._program, "serve"], log, lambda: answers(f"{url}/api/version"), env=self._environment(url)
        )
        try:
            yield url
        finally:
            daemon.stop()

    @property
    def _program(self) -> Path:
        return OLLAMA.fetch(self.cache / "programs")

    def _environment(self, url: str) -> dict[str, str]:
        return {name: value for name, value in os.environ.items() if not name.startswith("OLLAMA_")} | {
            "HOME": str(self.cache),  # it writes a key pair there
            "OLLAMA_HOST": url,
            "OLLAMA_MODELS": str(self.cache / "models"),
            "OLLAMA_MAX_LOADED_MODELS": "1",
            "OLLAMA_NO_CLOUD": "1",
        }

    def _convert(self, url: str, weights: Weights) -> None:
        folder = self.cache / "downloads" / weights.size
        self.say(f"Downloading {weights.repository}")
        weights.download(folder)
        self.say(f"Converting {weights.repository} for Ollama")
        source, options = weights.prepare(folder)
        self._create(url, weights.without_tools, str(source), "plain", *options)
        shutil.rmtree(folder)
        self._drop_unused_blobs()

    def _drop_unused_blobs(self) -> None:
        """Ollama keeps the unquantized weights twice over, which would be 7 GB for the 1.7B."""
        store = self.cache / "models"
        manifests = "".join(path.read_text() for path in store.glob("manifests/*/*/*/*"))
        for blob in store.glob("blobs/sha256-*"):
            if blob.name.removeprefix("sha256-") not in manifests:
                blob.unlink()

    def _create(self, url: str, name: str, source: str, template: str, *options: str) -> None:
        text = Path(__file__).with_name(f"{template}.gotmpl").read_text()
        with tempfile.NamedTemporaryFile("w", dir=self.cache, encoding="utf-8") as modelfile:
            modelfile.write(f'FROM "{source}"\nTEMPLATE """{text}"""\n')
            modelfile.write(f"PARAMETER stop <|im_end|>\nPARAMETER num_thread {self.threads}\n")
            modelfile.flush()
            command = [str(self._program), "create", name, "-f", modelfile.name, *options]
            done = subprocess.run(command, env=self._environment(url), capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise ToolsoakError(f"Ollama could not create {name}: {excerpt(done.stderr.rpartition('Error:')[2], 200)}")


def answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False, verify=False).is_success  # plain HTTP: skip loading certificates
    except httpx.TransportError:
        return False
