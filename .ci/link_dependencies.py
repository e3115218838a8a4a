"""Link what a wheel depends on, and nothing else, from this environment into another's site-packages.

Installing those packages a second time would take longer than the checks that need them.
"""

import sys
import zipfile
from importlib.metadata import Distribution, PathDistribution, distribution
from pathlib import Path

from packaging.requirements import Requirement


def dependencies(package: Distribution) -> list[Distribution]:
    found: dict[str, Distribution] = {}
    waiting, seen = [(package, "")], set()
    while waiting:
        current, extra = waiting.pop()
        if (current.name, extra) in seen:
            continue
        seen.add((current.name, extra))
        for needed in map(Requirement, current.requires or ()):
            if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                installed = distribution(needed.name)
                found[installed.name] = installed
                waiting += [(installed, its_extra) for its_extra in ("", *needed.extras)]
    return list(found.values())


def link(wheel: Path, site_packages: Path) -> None:
    (metadata,) = (folder for folder in zipfile.Path(wheel).iterdir() if folder.name.endswith(".dist-info"))
    sources = {
        file.parts[0]: package.locate_file(file.parts[0])
        for package in dependencies(PathDistribution(metadata))
        for file in package.files or ()
        if file.parts[0] not in ("..", "__pycache__")
    }
    for name, source in sources.items():
        (site_packages / name).symlink_to(source)


if __name__ == "__main__":
    link(*map(Path, sys.argv[1:]))
