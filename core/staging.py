"""Outputs are written beside their destination and take its name only when all are whole."""

from __future__ import annotations

import errno
import os
import shutil
import uuid
from pathlib import Path

from .errors import UserError

# Left beside an overwritten file, these would show the old file's statistics, pyramids or index.
_STALE_AFTER_NAME = (".aux.xml", ".ovr", ".msk", ".vat.dbf", "-wal", "-shm")
_STALE_INSTEAD_OF_SUFFIX = {
    ".tif": (".qml", ".tfw"),
    ".tiff": (".qml", ".tfw"),
    ".shp": (".qix", ".sbn", ".sbx"),
    ".csv": (".csvt",),
}


class Staging:
    def __init__(self) -> None:
        self._folders: dict[Path, Path] = {}

    def path(self, destination: str | Path) -> Path:
        """Where to write the file that is to become `destination`."""
        target = Path(destination).resolve()
        if target.is_dir():
            raise UserError(f"The output '{target}' is a folder; give a file name.")
        if target in self._folders:
            raise UserError(f"Two outputs are both named '{target}'; give each its own file.")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists() and not os.access(target, os.W_OK):
                raise PermissionError(errno.EACCES, "the file is read-only")
            # Not mkdtemp: on Windows its private permissions would follow the file.
            folder = target.parent / f".partial-{uuid.uuid4().hex[:12]}"
            folder.mkdir()
        except OSError as error:
            raise UserError(
                f"Cannot write '{target}' ({error.strerror}); choose another place."
            ) from error
        self._folders[target] = folder
        return folder / target.name

    def protect(self, source: str) -> None:
        """Refuse to go on if an output would replace this input file."""
        for target in self._folders:
            if os.path.isfile(source) and target.exists() and target.samefile(source):
                raise UserError(
                    f"The output '{target}' is also an input; choose another file name."
                )

    def commit(self) -> None:
        for target, folder in self._folders.items():
            written = sorted(folder.iterdir(), key=lambda file: file.name != target.name)
            stale = [target.with_name(target.name + ending) for ending in _STALE_AFTER_NAME]
            stale += map(
                target.with_suffix, _STALE_INSTEAD_OF_SUFFIX.get(target.suffix.lower(), ())
            )
            for file in written:
                file.replace(target.with_name(file.name))
                while stale:  # only once the main file is in place, which may yet be refused
                    stale.pop().unlink(missing_ok=True)

    def discard(self) -> None:
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)
