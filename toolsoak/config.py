"""What this machine's environment says. None of it is ever stored."""

from pathlib import Path

from platformdirs import user_config_path, user_data_path
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TOOLSOAK_", env_ignore_empty=True)

    database_url: str = Field(
        default_factory=lambda: f"sqlite:///{user_data_path('toolsoak') / 'toolsoak.db'}", repr=False
    )
    broker_url: str | None = Field(default=None, repr=False)
    api_token: SecretStr | None = None
    """Guards toolsoak's own HTTP API."""
    proxy_token: SecretStr | None = None
    """Guards `toolsoak proxy`. An agent sends it as its API key."""
    server_key: SecretStr | None = None
    """Sent as a bearer token to the inference server."""
    judge_server: str | None = None
    """The one judge's server to which a worker sends TOOLSOAK_JUDGE_KEY."""
    mcp_config: Path = Field(default_factory=lambda: user_config_path("toolsoak") / "mcp.json")
    """Says which command or URL is behind each MCP server's name."""
    webhook_url: SecretStr | None = None
    """Where a worker posts the summary of a finished scheduled sweep."""
