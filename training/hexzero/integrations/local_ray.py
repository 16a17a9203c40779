"""Starting Ray so that it stays on this machine.

By default Ray binds the machine's outside address, and its head node asks cloud metadata services
where it is, even with usage statistics off, unless `~/ray_bootstrap_config.yaml` names a provider.
"""

import os
import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch


@contextmanager
def private_environment() -> Iterator[dict[str, str]]:
    """The environment variables that prevent both, with a throw-away home."""
    # A short path, because Ray keeps Unix sockets under it.
    with tempfile.TemporaryDirectory(
        prefix="ray", dir="/tmp" if os.name == "posix" else None, ignore_cleanup_errors=True
    ) as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        yield {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),  # newer versions start no cluster without one
        }


@contextmanager
def local_ray() -> Iterator[None]:
    """A Ray instance on loopback. Enter this before anything imports `ray`."""
    if "ray" in sys.modules:
        raise RuntimeError("Ray reads these settings on import, so enter local_ray() before that")
    with private_environment() as variables, patch.dict(os.environ, variables):
        import ray

        ray.init(address="local", include_dashboard=False, object_store_memory=200_000_000)
        try:
            yield
        finally:
            ray.shutdown()
