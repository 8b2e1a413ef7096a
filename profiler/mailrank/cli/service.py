"""run: the service in the foreground."""

import os
import signal
import threading

import mailrank

# Work that has not stopped by now waits on a silent server or on a lock, and nothing is lost by leaving it.
GRACE_SECONDS = 3


def run() -> None:
    """Rank mail as it arrives, keep learning, and serve the page, until stopped."""
    stop = threading.Event()

    def begin_stopping(*_signal: object) -> None:
        stop.set()
        deadline = threading.Timer(GRACE_SECONDS, os._exit, [0])
        deadline.daemon = True
        deadline.start()

    with mailrank.open() as mail:
        from mailrank.cli.logs import log_to_stderr
        from mailrank.service.main import log, serve
        from mailrank.web.server import serving

        with mail.as_service():
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, begin_stopping)
            log_to_stderr()
            with serving(mail) as address:
                log.info("Running for %s. The page is at %s; `mailrank open` signs you in.", mail.home, address)
                serve(mail, stop)
            log.info("Stopped.")
