"""Connects to a Dask cluster for the length of one command."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from graphclust.errors import InputError, ParameterError
from graphclust.wording import listing

_SECONDS_TO_CONNECT = 8
_SECONDS_FOR_A_WORKER = 30


@contextmanager
def connected_to(address: str | None) -> Iterator[None]:
    """Send Dask's work to the scheduler at an address. With none, nothing changes."""
    if address is None:
        yield
        return
    if not find_spec("distributed"):
        raise ParameterError("--scheduler needs Dask. Install graphclust's extra `distributed`.")
    from distributed import Client, KilledWorker

    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise ParameterError(
            f"No Dask scheduler answers at {address}. Check the address, such as tcp://host:8786."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        except TimeoutError as error:
            raise ParameterError(
                f"The scheduler at {address} has no workers. Start one."
            ) from error
        _check_installed(client, address)
        try:
            yield
        except KilledWorker as error:
            raise InputError(
                "Dask's workers kept dying on one part, most likely for lack of memory. "
                "Use smaller parts or larger workers."
            ) from error


def _check_installed(client: Any, address: str) -> None:
    """The scheduler needs graphclust too, as it unpacks the tasks that it hands out."""

    def is_installed() -> bool:  # A local function is sent whole, and so runs without us.
        return find_spec("graphclust") is not None

    lacking = [] if client.run_on_scheduler(is_installed) else [f"the scheduler at {address}"]
    lacking += [f"the worker at {at}" for at, has in client.run(is_installed).items() if not has]
    if lacking:
        raise ParameterError(
            f"graphclust is not installed on {listing(lacking, 3)}. Install the same version on "
            "the scheduler and on every worker."
        )
