"""Where a worker's imports are looked for."""

import os
import sys
from pathlib import Path


def arrange_path(folders: list[str]) -> None:
    """Puts the checkout's folders behind what its build installed, and before the user's packages.

    A package's source folder lacks its compiled extensions, so it must not hide the installed copy.
    """
    if sys.path[0] == os.getcwd():
        del sys.path[0]
    installed = [
        index
        for index, entry in enumerate(sys.path)
        if entry.startswith(sys.prefix + os.sep) and Path(entry, "zz_pawl.pth").exists()
    ]
    position = installed[0] + 1 if installed else 0
    sys.path[position:position] = dict.fromkeys(folders)
