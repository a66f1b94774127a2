"""Outputs are written beside their destination and take its name only when all are whole."""

from __future__ import annotations

import errno
import os
import shutil
import tempfile
from pathlib import Path

from .errors import UserError

# Left beside an overwritten file, these would show the old file's statistics, pyramids or index.
_STALE_AFTER_NAME = (".aux.xml", ".ovr", ".msk", ".vat.dbf", "-wal", "-shm")
_STALE_INSTEAD_OF_SUFFIX = {
    ".tif": (".qml", ".tfw"),
    ".tiff": (".qml", ".tfw"),
    ".shp": (".qml", ".qix", ".sbn", ".sbx"),
    ".csv": (".csvt",),
}


class Staging:
    def __init__(self, inputs: list[str]) -> None:
        self._inputs = [Path(name) for name in inputs if os.path.isfile(name)]
        self._folders: dict[Path, Path] = {}

    def path(self, destination: str | Path) -> Path:
        """Where to write the file that is to become `destination`."""
        target = Path(destination).resolve()
        if target.is_dir():
            raise UserError(f"The output '{target}' is a folder; give a file name.")
        if target.exists() and any(target.samefile(source) for source in self._inputs):
            raise UserError(f"The output '{target}' is also an input; choose another file name.")
        if target in self._folders:
            raise UserError(f"Two outputs are both named '{target}'; give each its own file.")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists() and not os.access(target, os.W_OK):
                raise PermissionError(errno.EACCES, "The file is read-only")
            folder = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
        except OSError as error:
            raise UserError(
                f"Cannot write '{target}' ({error.strerror}); choose another place."
            ) from error
        self._folders[target] = folder
        return folder / target.name

    def commit(self) -> None:
        for target, folder in self._folders.items():
            if not (folder / target.name).exists():
                continue
            (folder / target.name).replace(target)
            stale = [target.with_name(target.name + ending) for ending in _STALE_AFTER_NAME]
            stale += map(target.with_suffix, _STALE_INSTEAD_OF_SUFFIX.get(target.suffix.lower(), ()))
            for sidecar in stale:
                sidecar.unlink(missing_ok=True)
            for sidecar in folder.iterdir():
                sidecar.replace(target.with_name(sidecar.name))

    def discard(self) -> None:
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)
