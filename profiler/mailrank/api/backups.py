"""Backing up a whole profile, and restoring one."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from mailrank.api.records import Progress
from mailrank.api.session import Session
from mailrank.runtime.progress import silent
from mailrank.state.profile import default_folders

if TYPE_CHECKING:
    from mailrank.api.records import Backup, Restored


def backup(session: Session, file: str | os.PathLike[str], *, progress: Progress = silent) -> Backup:
    """Write the database and the settings to one file. The service may go on running."""
    from mailrank.sync.backups import back_up

    return back_up(session.profile, Path(file).expanduser().absolute(), progress=progress)


def restore(
    file: str | os.PathLike[str], home: str | os.PathLike[str] | None = None, *, progress: Progress = silent
) -> Restored:
    """Make the profile in a folder, or the default one, what a backup holds.

    It takes no open profile, so that one whose database is damaged can be restored too.
    """
    from mailrank.sync.backups import restore

    data, config = default_folders() if home is None else (Path(home).expanduser().absolute(),) * 2
    return restore(data, config, Path(file).expanduser().absolute(), progress=progress)
