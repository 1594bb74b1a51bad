"""The package's own exceptions."""


class Unsupported(NotImplementedError):
    """DeepXDE has this, and pinn does not. The message says what to use instead."""


class Interrupted(SystemExit):
    """A signal has stopped training, and its checkpoint is written.

    Left alone, it ends the program with the status 128 plus the signal's number.
    """

    def __init__(self, message: str, signal: int) -> None:
        super().__init__(128 + signal)
        self.message = message
        self.signal = signal

    def __str__(self) -> str:
        return self.message
