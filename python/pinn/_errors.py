"""The package's own exceptions, and Ctrl-C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Unsupported(NotImplementedError):
    """Raised for a feature of DeepXDE that pinn lacks. The message says what to use instead."""


class Interrupted(SystemExit):
    """Raised when a signal has stopped training, after the checkpoint has been written.

    If it is not caught, the program exits with the status 128 plus the signal's number.
    """

    def __init__(self, message: str, signal: int) -> None:
        super().__init__(128 + signal)
        self.message = message
        self.signal = signal

    def __str__(self) -> str:
        return self.message


@contextmanager
def interruptible() -> Iterator[None]:
    """Makes Ctrl-C raise KeyboardInterrupt, whatever the library or another rank makes of it."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    interrupts: list[KeyboardInterrupt] = []

    def interrupt(*_: Any) -> None:
        interrupts.append(KeyboardInterrupt())
        raise interrupts[-1]

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception:
        if not interrupts:
            raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if interrupts:
        raise interrupts[0] from None
