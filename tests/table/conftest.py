import pytest

from graphclust.sources import read_table
from graphclust.table.options import ReadOptions


@pytest.fixture
def save(tmp_path):
    """Saves text or bytes exactly as given, and returns the path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    """Reads text or bytes as a file, with options."""
    return lambda content, **options: read_table(save(content), ReadOptions(**options))


@pytest.fixture
def column(read):
    """Reads some cells as the column ``x`` of a file."""

    def column(cells, separator=",", **options):
        lines = [f"x{separator}y", *(f'"{cell}"{separator}k' for cell in cells)]
        return read("\n".join(lines), **options).columns[0]

    return column
