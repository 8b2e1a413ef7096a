"""Making sure of current terms and a readable network before an operation uses them."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, cast

from mailrank.api.session import Arguments, Result, Session
from mailrank.runtime.errors import OutdatedNetworkError
from mailrank.runtime.progress import Progress, silent


def rebuilding_first(
    operation: Callable[Concatenate[Session, Arguments], Result],
) -> Callable[Concatenate[Session, Arguments], Result]:
    """Wrap an operation so that outdated data is rebuilt first, reporting to its `progress` if it is given one."""

    @wraps(operation)
    def wrapped(session: Session, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        from mailrank.scoring.pending import rebuild_if_outdated
        from mailrank.scoring.versions import disown_network

        progress = cast(Progress, options.get("progress", silent))
        rebuild_if_outdated(session.profile, progress=progress)
        try:
            return operation(session, *arguments, **options)
        except OutdatedNetworkError:
            with session.profile.store.write() as transaction:
                disown_network(transaction)
        rebuild_if_outdated(session.profile, progress=progress)
        return operation(session, *arguments, **options)

    return wrapped
