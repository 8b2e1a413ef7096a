"""status, settings and set."""

import json
from typing import Annotated

import msgspec
import typer

import mailrank
from mailrank.api.records import ServiceStatus, Status
from mailrank.api.status import default_settings_file, read_settings, write_setting
from mailrank.cli.changes import print_what_would_move
from mailrank.cli.sources import print_sources
from mailrank.cli.terminal import AsJson, dim, moment, plain, say, say_json


def status(as_json: AsJson = False) -> None:
    """Show what is stored, what has been learned, and the health of the service and each source."""
    with mailrank.open() as mail:
        found = mail.status()
    if as_json:
        say_json(msgspec.to_builtins(found))
        return
    for name, value in _lines(found).items():
        typer.echo(dim(f"{name:10}") + plain(value))
    say()
    print_sources(found.sources)


def settings() -> None:
    """Show the settings, and the file that holds them."""
    path = default_settings_file()
    say(f"# {path}")
    for name, value in msgspec.structs.asdict(read_settings(path)).items():
        say(f"{name} = {json.dumps(value, ensure_ascii=False)}")


def set_(name: Annotated[str, typer.Argument(help="As `settings` shows it.")], value: str) -> None:
    """Change a setting."""
    changed = write_setting(default_settings_file(), name, value)
    say(f"Set {name}.")
    if "database" in changed:
        say("No data moves with it. `mailrank restore` can bring in a backup that was made under the old setting.")
    if changed.get("move_to_later"):
        with mailrank.open() as mail:
            print_what_would_move(mail)


def _lines(found: Status) -> dict[str, str]:
    network = found.network
    mail = f"{found.messages:,} stored, {found.unread:,} in the list, {found.unparseable:,} unparseable"
    labels = f"{found.relevant:,} relevant, {found.nonrelevant:,} nonrelevant, {found.inferred:,} inferred"
    return {
        "Profile": found.home,
        "You": ", ".join(found.owner) or "not known",
        "Messages": mail + (f", {found.unscored:,} not yet scored" if found.unscored else ""),
        "Labels": labels + (f", {found.waiting:,} waiting for their mail" if found.waiting else ""),
        "Network": f"{network.id}, learned {moment(network.learned)}" if network else "none yet",
        "Service": _service_line(found.service),
    }


def _service_line(service: ServiceStatus | None) -> str:
    if service is None:
        return "not running; `mailrank run` starts it"
    line = f"running as process {service.pid}, next refinement {moment(service.next_refinement)}"
    return f"{line}. The last one failed: {service.error}" if service.error else line
