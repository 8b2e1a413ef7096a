"""The commands in the order that help shows them, and the one place where a failure becomes a line of advice."""

import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from mailrank.api.records import MailrankError, StorageError
from mailrank.cli.terminal import tell

# Each is a module of this package and a function in it. Only the one that is run is imported.
COMMANDS = {
    "Your mail": {
        "demo": "demo.demo",
        "add": "sources.add",
        "sources": "sources.sources",
        "sync": "sources.sync",
        "remove": "sources.remove",
        "forget": "sources.forget",
    },
    "Reading": {
        "open": "page.open_",
        "list": "listing.list_",
        "search": "search.search",
        "show": "inbox.show",
        "why": "inbox.why",
        "digest": "digest.digest",
        "done": "changes.done",
    },
    "Teaching": {
        "label": "labels.label",
        "labels": "labels.labels",
        "triage": "triage.triage",
        "rule": "labels.rule",
        "rules": "labels.rules",
    },
    "The network": {
        "refine": "networks.refine",
        "insights": "insights.insights",
        "evaluate": "networks.evaluate",
        "query": "networks.query",
        "models": "networks.models",
        "rollback": "networks.rollback",
    },
    "Running it": {
        "setup": "setup.setup",
        "run": "service.run",
        "status": "status.status",
        "apply": "changes.apply",
        "undo": "changes.undo",
        "backup": "backups.backup",
        "restore": "backups.restore",
        "settings": "status.settings",
        "set": "status.set_",
        "host": "host.host",
    },
}
_TAKE_A_QUERY = ("list", "search")  # in which -word is no option


def run(arguments: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        return _app(arguments)(arguments or ["--help"], "mailrank", standalone_mode=False) or 0
    except typer.TyperException as error:
        command = [word for word in arguments[:1] if any(word in group for group in COMMANDS.values())]
        cause = error.format_message()
        cause += "" if cause.endswith((".", "?")) else "."
        tell(f"mailrank: {cause} See `{' '.join(['mailrank', *command])} --help`.")
        return error.exit_code
    except (MailrankError, StorageError) as error:
        tell(f"mailrank: {error}")
    except UnicodeEncodeError as error:
        tell(f"mailrank: {error.object[:200]!a} is not UTF-8 text.")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit complains again
    except OSError as error:
        tell(f"mailrank: {error.filename}: {error.strerror}." if error.filename else f"mailrank: {error}.")
    except typer.Abort:
        raise KeyboardInterrupt from None
    return 1


def _app(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="markdown")
    app.callback()(_mailrank)
    commands = {name: (place, panel) for panel, group in COMMANDS.items() for name, place in group.items()}
    # Typer inspects every command that it is given, which takes as long as the quick ones do.
    for name in arguments[:1] if arguments and arguments[0] in commands else commands:
        place, panel = commands[name]
        module, function = place.split(".")
        command = getattr(import_module(f"mailrank.cli.{module}"), function)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panel)
            continue
        context = {"ignore_unknown_options": name in _TAKE_A_QUERY}
        app.command(name, rich_help_panel=panel, context_settings=context)(command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"mailrank {version('mailrank')}")
        raise typer.Exit


def _mailrank(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Puts your unread mail in the order you would want to read it. Start with `mailrank demo`."""
