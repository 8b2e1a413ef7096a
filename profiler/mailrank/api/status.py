"""The state of a profile, and its settings."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from mailrank.api.records import Settings
from mailrank.api.session import Session
from mailrank.state.profile import SETTINGS_FILE, default_folders
from mailrank.state.settings import read_settings, write_setting

if TYPE_CHECKING:
    from mailrank.api.records import Status

# These open no database, so that a setting which names the wrong one can still be put right.
__all__ = ["default_home", "default_settings_file", "read_settings", "write_setting"]


def status(session: Session) -> Status:
    """What is stored, what has been learned, and the health of the service and of each source."""
    from mailrank.views.status import read_status

    return read_status(session.profile)


def set_setting(session: Session, name: str, value: object) -> None:
    """Change a setting in its file and in this session. A new database is used from the next session on."""
    changed = write_setting(session.profile.settings_file, name, value)
    changed.pop("database", None)
    session.settings = replace(session.settings, **changed)


def read_settings_file(session: Session) -> Settings:
    """The settings as their file has them now."""
    return read_settings(session.profile.settings_file)


def default_home() -> Path:
    return default_folders()[0]


def default_settings_file() -> Path:
    return default_folders()[1] / SETTINGS_FILE
