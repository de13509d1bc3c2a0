"""The real models that the demo can build, and their downloads."""

from dataclasses import dataclass
from pathlib import Path

from toolsoak.errors import UnavailableError
from toolsoak.text import excerpt

_SETTINGS_FILES = (
    "config.json",
    "generation_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
)


@dataclass(frozen=True)
class Weights:
    """A SmolLM2, which Ollama converts itself."""

    size: str
    gigabytes: float

    family = "smollm2"
    extra = "demo"
    """The optional libraries that it takes to build."""

    @property
    def repository(self) -> str:
        return f"HuggingFaceTB/SmolLM2-{self.size.upper()}-Instruct"

    @property
    def weight_files(self) -> list[str]:
        return ["model.safetensors"]

    @property
    def gigabytes_to_build(self) -> float:
        """The disk holds the download, Ollama's copy of it, and the weights before and after quantizing."""
        return self.gigabytes * 3.6

    @property
    def with_tools(self) -> str:
        return f"{self.family}-tools:{self.size}"

    @property
    def without_tools(self) -> str:
        """The same weights under a template that has no place for tools."""
        return f"{self.family}-notools:{self.size}"

    def download(self, folder: Path) -> None:
        from huggingface_hub import hf_hub_download

        try:
            for name in (*_SETTINGS_FILES, *self.weight_files):
                hf_hub_download(self.repository, name, local_dir=folder)
        except Exception as error:  # its errors come from several libraries
            raise UnavailableError(
                f"Could not download {self.repository}: {excerpt(str(error), 200)} Check the network and try again."
            ) from error

    def prepare(self, folder: Path) -> tuple[Path, list[str]]:
        """What `ollama create` should read, and its options."""
        return folder, ["--quantize", "q8_0"]


class SmolLM3(Weights):
    """The smallest of these that calls tools well enough to pass, and to be helped by a remedy."""

    family = "smollm3"
    extra = "demo-3b"

    @property
    def repository(self) -> str:
        return f"HuggingFaceTB/SmolLM3-{self.size.upper()}"

    @property
    def weight_files(self) -> list[str]:
        return ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]

    @property
    def gigabytes_to_build(self) -> float:
        """The disk holds the download, the quantized weights, and Ollama's copies of those."""
        return self.gigabytes * 2

    def prepare(self, folder: Path) -> tuple[Path, list[str]]:
        from toolsoak.demo.smollm3 import write_gguf

        write_gguf(folder, folder / "model.gguf")
        return folder / "model.gguf", []


WEIGHTS = {
    each.size: each
    for each in (Weights("135m", 0.27), Weights("360m", 0.73), Weights("1.7b", 3.42), SmolLM3("3b", 6.17))
}
