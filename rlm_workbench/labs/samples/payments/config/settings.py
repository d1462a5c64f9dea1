"""Reads base.toml, then lays an environment's file over it."""

import tomllib
from pathlib import Path


def _read(name):
    return tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text(encoding="utf-8"))


def load_settings(environment):
    settings = _read("base")
    try:
        overrides = _read(environment)
    except FileNotFoundError:
        raise SystemExit(f"unknown environment: {environment}") from None
    # TODO(P1): reject keys that base.toml does not have. A typo is ignored at present.
    for section, values in overrides.items():
        settings[section].update(values)
    return settings
