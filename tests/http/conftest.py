import pytest

from tests.support.api import COMMUNITY, running


@pytest.fixture
async def api():
    async with running() as api:
        await api.send(*COMMUNITY)
        yield api
