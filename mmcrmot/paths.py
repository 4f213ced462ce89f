"""Where the library's own files are."""

from pathlib import Path

PACKAGE_DIR = Path(__file__).resolve().parent


def config_dir() -> Path:
    """The shipped configs: inside the package once installed, beside it in a checkout."""
    shipped = PACKAGE_DIR / ".mim" / "configs"
    return shipped if shipped.is_dir() else PACKAGE_DIR.parent / "configs"


def cache_dir() -> Path:
    """Downloads and derived data that can be made again."""
    import platformdirs

    return platformdirs.user_cache_path("mmcrmot")
