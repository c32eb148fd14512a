import os
from contextlib import closing

import pytest

from claw_client import Claw


@pytest.fixture
def claw():
    """The locked bench under `claw lock`, which sets CLAW_LOCK. Otherwise, a twin."""
    flags = [] if os.environ.get("CLAW_LOCK") else ["--twin"]
    with closing(Claw(*flags)) as bench:
        yield bench
        bench.call("device_stop")
