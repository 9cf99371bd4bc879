from hashweave import _arguments, _native


def devices() -> list[str]:
    """The usable devices, best first. The first is the default, unless HASHWEAVE_DEVICE names another."""
    return _native.devices()


def set_num_threads(count: int) -> None:
    """Sets the threads used by the "cpu" device, and for parsing and digests."""
    _native.set_num_threads(_arguments.natural("the thread count", count, bits=31))


def num_threads() -> int:
    """One for each usable core, within a container's CPU quota, unless set_num_threads() was called."""
    return _native.num_threads()
