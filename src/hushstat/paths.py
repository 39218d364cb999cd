"""File names as users type them."""

import os
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> Path:
    """Expand a leading ~. Unlike `Path.expanduser`, this does not raise for an unknown user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
