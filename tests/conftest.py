import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real scans and meshes."""
    folder = os.environ.get("VOXMEM_TEST_DATA")
    if not folder:
        pytest.skip("VOXMEM_TEST_DATA does not name a folder of real scans")
    return Path(folder).resolve()
