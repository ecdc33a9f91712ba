"""`graphclust cluster --scheduler`: the rows stay on Dask, and the results go to the store."""

import logging
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphclust.algorithms import Clusterer
from graphclust.errors import InputError, ParameterError
from graphclust.progress import notice, phase
from graphclust.result import Run
from graphclust.table.parts import require_parts
from graphclust.table.writing import check_label_column
from graphclust.workspace import dataset_name, open_store, options_from

if TYPE_CHECKING:
    from distributed import Client

_SECONDS_TO_CONNECT = 8
_SECONDS_FOR_A_WORKER = 30


def cluster_on_dask(
    source: str,
    estimator: Clusterer,
    address: str,
    store: str | None,
    name: str | None,
    replace: bool,
    reading: dict[str, Any],
    output: str | None,
) -> Run:
    """Every worker must see the files, and the output folder, under the same paths."""
    if not find_spec("distributed"):
        raise ParameterError("--scheduler needs Dask. Install graphclust's extra `distributed`.")
    from distributed import KilledWorker

    from graphclust.table.partitioned import read_partitioned

    estimator.check_distributes()
    require_parts(source)
    if output:
        _check_folder(Path(output), Path(source))
    name = dataset_name(source, name)
    try:
        with _connect(address), open_store(store) as workspace:
            table = read_partitioned(source, options_from(**reading))
            if output:
                check_label_column([each.name for each in table.schema])
            workspace.check_save(name, table, replace=replace)
            result = estimator.fit(table).result_
            run = workspace.save(name, table, result, estimator.scores_on(table), replace=replace)
            if output:
                with phase("Writing the labels"):
                    table.write_labelled(estimator.for_workers().predict, Path(output))
            else:
                notice("The rows' labels are not stored. Add --output FOLDER to write them.")
    except KilledWorker as error:
        raise InputError(
            "Dask's workers kept dying on one part, most likely for lack of memory. "
            "Use smaller parts or larger workers."
        ) from error
    return run


def _check_folder(output: Path, source: Path) -> None:
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise InputError(f"{output} exists. With --scheduler, --output names a new folder.")
    if not output.parent.is_dir():
        raise InputError(f"There is no folder {output.parent} to write in. Create it first.")
    if output.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{output} is inside the input. Choose a folder beside it.")


def _connect(address: str) -> "Client":
    from distributed import Client

    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise ParameterError(
            f"No Dask scheduler answers at {address}. Check the address, such as tcp://host:8786."
        ) from error
    try:
        client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
    except TimeoutError as error:
        client.close()
        raise ParameterError(f"The scheduler at {address} has no workers. Start one.") from error
    return client
