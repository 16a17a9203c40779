import hashlib
import os
import shutil
from pathlib import Path

from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent


def cache_for_these_sources():
    """Numba's cache misses a change to a callee in another file, so key it by every kernel."""
    sources = [*(ROOT / "hexenvs").rglob("*.py"), *(ROOT / "training").rglob("*.py")]
    texts = sorted(
        text for text in map(Path.read_bytes, sources) if b"@kernel" in text or b"@inlined" in text
    )
    folder = ROOT / ".numba_cache" / hashlib.sha256(b"".join(texts)).hexdigest()[:12]
    for stale in folder.parent.glob("*"):
        if stale != folder:
            shutil.rmtree(stale, ignore_errors=True)
    return str(folder)


if "NUMBA_CACHE_DIR" not in os.environ:
    os.environ["NUMBA_CACHE_DIR"] = cache_for_these_sources()
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Loaded after the lines above, because Numba reads its cache folder on import.
pytest_plugins = ["run_fixtures"]
