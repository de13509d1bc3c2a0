"""A model and a variant as they were measured: the part of `export`'s JSON that the proxy needs."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from toolsoak.errors import InputError
from toolsoak.field_docs import describe_fields
from toolsoak.settings import BACKENDS, SAMPLERS, Overrides
from toolsoak.text import decode, excerpt, listed
from toolsoak.transcript import Offer
from toolsoak.variants.hints import Hints
from toolsoak.variants.own import OwnVariant
from toolsoak.variants.variant import Variant

OF_THE_MODEL = (*SAMPLERS, "think", "reasoning_effort", "context", "raw_tokens")
"""The settings that a sweep fixes. The others, such as the token cap, belong to each request of an agent."""


class Deployment(BaseModel):
    model_config = ConfigDict(json_schema_extra=describe_fields)

    model: str
    """The server's own name for it."""
    model_digest: str | None = None
    backend: str | None
    """The kind of server that it was measured on."""
    definition: dict[str, Any]
    """The variant, in the format of a variant's file."""
    hints: Hints = Hints()
    """What the scenarios told the variant about their tools."""
    settings: dict[str, Any] = {}
    """Under toolsoak's names, with null for one that was left to the server. One that is missing is the agent's."""
    tested_tools: dict[str, list[str]] = {}
    """By name, a fingerprint of each version of a tool that the model was shown."""
    evidence: str = ""

    @field_validator("backend")
    @classmethod
    def _check_backend(cls, backend: str | None) -> str | None:
        if backend not in (None, *BACKENDS):
            raise ValueError(f"it is none of {', '.join(BACKENDS)}")
        return backend

    @field_validator("definition")
    @classmethod
    def _check_definition(cls, definition: dict[str, Any]) -> dict[str, Any]:
        parts = definition.get("with")
        if definition.keys() == {"name", "with"} and isinstance(parts, list):
            return {"name": str(definition["name"]), "with": [*map(str, parts)]}
        return OwnVariant.model_validate(definition).definition()

    @field_validator("settings")
    @classmethod
    def _check_settings(cls, settings: dict[str, Any]) -> dict[str, Any]:
        return Overrides.model_validate(settings).model_dump(include=set(settings))

    def variant_to_serve(self) -> Variant:
        variant = Variant.of(self.definition)
        name = excerpt(variant.name)
        if not variant.deployable:
            raise InputError(
                f"The proxy cannot serve {name}: phase-tools and direct-result read a scenario's expected calls, "
                "which a live agent does not have. Name another with --variant.",
                "variants",
            )
        if missing := [key for key, value in self.hints.values.items() if value is None]:
            raise InputError(
                f"The texts of {name} need a value for {excerpt(listed(missing), 200)}, which the trials generated. "
                "Run `toolsoak export`, fill in hints.values, and give that file with --config.",
                "variants",
            )
        return Variant(variant.definition, variant.transforms, variant.overrides, self.hints)

    def was_tested(self, tool: Offer) -> bool:
        return fingerprint(tool) in self.tested_tools.get(tool.name, ())


def fingerprint(tool: Offer) -> str:
    """Frameworks differ in what else they put at the top of a schema."""
    parts = [tool.description.strip(), *(tool.parameters.get(key) or None for key in ("properties", "required"))]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def read_deployment(path: Path) -> Deployment:
    fix = "Make it with `toolsoak export > FILE`."
    try:
        return Deployment.model_validate_json(decode(path.read_bytes()))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "config") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. {fix}", "config") from None
    except ValidationError as error:
        problem = error.errors()[0]
        cause = excerpt(": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]])), 300)
        raise InputError(f"{path} is not a configuration ({cause}). {fix}", "config") from None
