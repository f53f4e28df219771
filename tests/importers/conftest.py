import pytest

from tests.support.importing import read_path


@pytest.fixture
def read(tmp_path):
    def read(content, name="file", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_path(path, **options)

    return read
