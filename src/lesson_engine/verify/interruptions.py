"""Ctrl-C, a closed terminal or a kill ends `verify`, and none of them may end the clean-up that follows."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def interruptible_once() -> Iterator[Callable[[], None]]:
    """The first signal raises `KeyboardInterrupt`, and later ones do nothing. Call what is yielded to ignore all."""
    listening = True

    def stop_listening() -> None:
        nonlocal listening
        listening = False

    def interrupt(number: int, frame: FrameType | None) -> None:
        if listening:
            stop_listening()
            raise KeyboardInterrupt

    # A signal that is ignored, as under nohup, stays so.
    heard = [number for number in SIGNALS if signal.getsignal(number) is not signal.SIG_IGN]
    previous = {number: signal.signal(number, interrupt) for number in heard}
    try:
        yield stop_listening
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
