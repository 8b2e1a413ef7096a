"""The settings file. `config/settings.toml` describes each setting."""

import re
import shlex
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, ValidationError, convert

from mailrank.runtime.durations import DAY
from mailrank.runtime.errors import MailrankError
from mailrank.runtime.locks import locked

Probability = Annotated[float, Meta(gt=0, lt=1)]
_PASSWORD = re.compile(r"://[^/@]*:.*@|password=")
BM25 = "bm25"
_SMART = "[nlabL][ntp][ncub]"


class Settings(Struct, frozen=True):
    threshold: Probability = 0.3
    database: Annotated[str, Meta(pattern=r"^$|^postgres")] = ""
    refine_hours: Annotated[float, Meta(gt=0, le=24 * 365)] = 6
    poll_seconds: Annotated[float, Meta(ge=1, le=DAY)] = 120
    port: Annotated[int, Meta(ge=0, le=65535)] = 0
    weighting: Annotated[str, Meta(pattern=rf"^({BM25}|{_SMART}\.{_SMART})$")] = BM25
    set_keyword: bool = False
    copy_to_top: bool = False
    move_to_later: bool = False
    daily_digest: bool = False
    notmuch_tags: bool = False
    notify_command: str = ""
    notify_above: Probability = 0.6


NAMES = Settings.__struct_fields__
_EXPECTED = {
    "threshold": "a number between 0 and 1, such as 0.3",
    "database": "a PostgreSQL URL in quotes",
    "refine_hours": "a number of hours, such as 6",
    "poll_seconds": "a number of seconds from 1 to 86400",
    "port": "a whole number from 0 to 65535",
    "weighting": '"bm25", or SMART letters for messages and for the query, such as "lnc.ltc"',
    "notify_command": "a command in quotes",
    "notify_above": "a number between 0 and 1, such as 0.6",
}


def read_settings(path: Path) -> Settings:
    try:
        return checked_settings(tomllib.loads(_text(path)))
    except (tomllib.TOMLDecodeError, MailrankError) as error:
        raise MailrankError(f"{path}: {error}") from None


def write_setting(path: Path, name: str, value: object) -> dict[str, Any]:
    """Change one setting, and keep the rest of the file as the user wrote it. Returns what was written."""
    import tomlkit  # only writing needs it

    name = setting_named(name)
    checked = getattr(checked_settings({name: value}), name)
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with locked(path.with_suffix(".lock")):
        try:
            document = tomlkit.parse(_text(path))
        except ValueError as error:
            raise MailrankError(f"{path}: {error}") from None
        document[next((written for written in document if _spelling(written) == name), name)] = checked
        partial = path.resolve().with_suffix(".partial")
        partial.touch(0o600)
        partial.write_text(tomlkit.dumps(document), encoding="utf-8")
        partial.replace(path.resolve())
    return {name: checked}


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise MailrankError("The settings are not UTF-8 text. Save them as UTF-8.") from None


def checked_settings(written: Mapping[str, Any]) -> Settings:
    """Return the settings that these names and values give, or say what is wrong with one."""
    values: dict[str, Any] = {}
    for spelled, value in written.items():
        name = setting_named(spelled)
        if name in values:
            raise MailrankError(f"The setting {name} is given twice.")
        try:
            values[name] = getattr(convert({name: value}, Settings, strict=False), name)
        except ValidationError:
            shown = "" if name == "database" else f", not {value!r}"
            raise MailrankError(f"The setting {name} must be {_EXPECTED.get(name, 'true or false')}{shown}.") from None
    if _PASSWORD.search(values.get("database", "")):
        raise MailrankError("The database URL holds a password. Put it in ~/.pgpass instead.")
    try:
        shlex.split(values.get("notify_command", ""))
    except ValueError as error:
        raise MailrankError(f"The setting notify_command cannot be split into words. {error}.") from None
    return Settings(**values)


def _spelling(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def setting_named(name: str) -> str:
    """Return the proper spelling of a setting's name."""
    if _spelling(name) not in NAMES:
        (nearest,) = get_close_matches(_spelling(name), NAMES, n=1, cutoff=0)
        raise MailrankError(f"There is no setting {name!r}. Did you mean {nearest}?")
    return _spelling(name)
