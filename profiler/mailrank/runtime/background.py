"""Making one call in a process of its own, which yields the processor and gives all its memory back."""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from mailrank.runtime.allocator import share_one_heap
from mailrank.runtime.errors import MailrankError
from mailrank.runtime.process import RARE_COLLECTION

Result = TypeVar("Result")

NICENESS = 10


class Task(Generic[Result]):
    """A call under way in another process, which does not outlive this one. The call and its result are pickled."""

    def __init__(self, call: Callable[[], Result]) -> None:
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0, process_group=0)
        self._answer = b""
        self._reader = threading.Thread(target=self._exchange, args=[pickle.dumps(call)], name="task", daemon=True)
        self._reader.start()

    def done(self) -> bool:
        return not self._reader.is_alive()

    def result(self) -> Result:
        """Wait for the call to end, and return its result or raise its failure."""
        self._reader.join()
        if self._process.returncode:
            raise MailrankError(f"A background task ended with status {self._process.returncode}.")
        outcome: Result | MailrankError = pickle.loads(self._answer)
        if isinstance(outcome, MailrankError):
            raise outcome
        return outcome

    def kill(self) -> None:
        self._process.kill()
        self._reader.join()

    def _exchange(self, call: bytes) -> None:
        with self._process as process, suppress(BrokenPipeError):
            assert process.stdin and process.stdout
            process.stdin.write(call)
            self._answer = process.stdout.read()


def _answer_parent() -> None:
    os.nice(NICENESS)
    gc.set_threshold(RARE_COLLECTION)
    share_one_heap()
    call = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        outcome = call()
    except MailrankError as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)


def _exit_with_parent() -> None:
    """The parent's end of our standard input closes when it dies."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    _answer_parent()
