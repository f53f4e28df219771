"""All settings: from arguments, then `TAGTIDE_…` variables, then a TOML file, then defaults."""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from tagtide.settings.http import HttpSettings
from tagtide.settings.kafka import KafkaSettings
from tagtide.settings.service import ServiceSettings
from tagtide_core.errors import SettingsError
from tagtide_core.settings import ModelSettings

__all__ = [
    "HttpSettings",
    "KafkaSettings",
    "ModelSettings",
    "ServiceSettings",
    "Settings",
    "load_settings",
]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TAGTIDE_", env_nested_delimiter="__", extra="forbid", hide_input_in_errors=True
    )

    model: ModelSettings = ModelSettings()
    kafka: KafkaSettings = KafkaSettings()
    http: HttpSettings = HttpSettings()
    service: ServiceSettings = ServiceSettings()


def load_settings(path: str | os.PathLike[str] | None = None, **flags: dict[str, Any]) -> Settings:
    """`flags` holds command-line values by section, such as `http={"port": 9000}`.

    A value of None is a flag that was not given.
    """
    given = {
        section: {key: value for key, value in values.items() if value is not None}
        for section, values in flags.items()
    }
    try:
        from_file = tomllib.loads(Path(path).read_text("utf-8-sig")) if path else {}
    except (OSError, ValueError) as error:
        raise SettingsError(f"cannot read the settings in {path}: {error}") from None
    _refuse_near_misses()
    try:
        return Settings(**_merged(_merged(from_file, EnvSettingsSource(Settings)()), given))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, f['loc']))}: {f['msg']}" for f in error.errors())
        raise SettingsError(f"invalid setting {'; '.join(faults)}") from None
    except ValueError as error:
        raise SettingsError(
            f"a TAGTIDE_ variable that holds a list or table must be JSON: {error}"
        ) from None


def _refuse_near_misses() -> None:
    """A variable that was meant as a setting must not be silently ignored."""
    for section, defaults in Settings.model_construct():
        for key, _ in defaults:
            misses = [f"{section}_{key}", *([key] if section == "model" else [])]
            for name in (f"TAGTIDE_{miss}".upper() for miss in misses):
                # Kubernetes sets <SERVICE>_PORT for every service in the namespace.
                if name in os.environ and not name.endswith("_PORT"):
                    meant = f"TAGTIDE_{section}__{key}".upper()
                    raise SettingsError(f"{name} is not a setting; its name is {meant}")


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_tables else value
    return merged
