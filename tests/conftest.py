import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    folder = os.environ.get("REALGAP_DATA")
    if not folder:
        pytest.skip("REALGAP_DATA is unset, so the real recordings are not available")
    return Path(folder).resolve()
