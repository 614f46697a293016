"""Keeps a package's source folder from hiding the copy that `build` installed, with its compiled parts.

`python -m` and pytest put the checkout first on sys.path. make_prefix.py copies this file into each prefix,
where every Python process loads it.
"""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

INSTALLED = os.path.dirname(__file__)


def has_built_parts(installed: str, source: str) -> bool:
    """Whether the installed package has a module that its source folder lacks."""
    return any(
        name.endswith((".py", ".so"))
        and not os.path.exists(os.path.join(source + folder[len(installed) :], name))
        for folder, _, names in os.walk(installed)
        for name in names
    )


class BuiltFirst:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if path is not None:
            return None
        built = PathFinder.find_spec(name, [INSTALLED])
        source = built and built.origin and PathFinder.find_spec(name)
        if not built or not source or not source.origin or source.origin == built.origin:
            return None
        built_folders, source_folders = built.submodule_search_locations, source.submodule_search_locations
        if not built_folders or not source_folders:
            return built if str(built.origin).endswith(".so") else None
        if not has_built_parts(built_folders[0], source_folders[0]):
            return None
        # What the build leaves out, such as the package's tests, is still found in the source folder.
        built_folders.extend(source_folders)
        return built


if __name__ == "pawl_prefer_built":
    sys.meta_path.insert(sys.meta_path.index(PathFinder), BuiltFirst)
