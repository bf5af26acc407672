"""Paths on any file system that pyarrow or fsspec opens."""

import glob
import os
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path
from shutil import copyfileobj
from typing import Any

from pyarrow import fs

from .errors import MaxentError

COPY_BYTES = 2**23
# Python stands in these codes for the bytes of a name that are not UTF-8.
BAD_NAME = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class StoragePath:
    path: str
    filesystem: fs.FileSystem = field(default_factory=fs.LocalFileSystem)

    def __str__(self) -> str:
        """Without the credentials that its URL may have held."""
        if self.is_local:
            return self.path
        scheme = self._fsspec.protocol if self._fsspec else self.filesystem.type_name
        return f"{scheme if isinstance(scheme, str) else scheme[0]}://{self.path}"

    def __truediv__(self, name: str) -> "StoragePath":
        return StoragePath(posixpath.join(self.path, name), self.filesystem)

    @property
    def parent(self) -> "StoragePath":
        return StoragePath(posixpath.dirname(self.path), self.filesystem)

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    @property
    def is_file(self) -> bool:
        return self.filesystem.get_file_info(self.path).is_file

    @property
    def apparent_type(self) -> fs.FileType:
        """Of a path that a user gave. On an object store, an empty object marks a folder."""
        path = str(absolute(self.path)) if self.is_local else self.path
        # Keys that are limited to `folder/` may not ask about `folder` itself.
        with suppress(OSError):
            info = self.filesystem.get_file_info(path)
            return fs.FileType.Directory if info.size == 0 and not self.is_local else info.type
        return fs.FileType.Unknown

    def relative_to(self, folder: "StoragePath") -> str | None:
        """Our path within `folder`, which is empty for the folder itself; None if outside it."""
        ours, theirs = (str(path.resolved()).rstrip("/") + "/" for path in (self, folder))
        return ours.removeprefix(theirs).rstrip("/") if ours.startswith(theirs) else None

    def resolved(self) -> "StoragePath":
        return StoragePath(Path(os.path.realpath(self.path)).as_posix()) if self.is_local else self

    def files(self, recursive: bool = True) -> list[str]:
        """The names within this folder."""
        if fsspec := self._fsspec:
            fsspec.invalidate_cache()
        selector = fs.FileSelector(self.path, allow_not_found=True, recursive=recursive)
        try:
            found = [info.path for info in self.filesystem.get_file_info(selector) if info.is_file]
        except UnicodeDecodeError as error:
            raise MaxentError(f"The name {error.object!r} is not UTF-8; rename it.") from None
        names = (path.lstrip("/").removeprefix(self.path.lstrip("/")).lstrip("/") for path in found)
        return sorted(filter(None, names))

    def modified(self) -> str | None:
        """The time of the last change, if the file system keeps one."""
        info = self.filesystem.get_file_info(self.path)
        if info.mtime_ns is not None or not self._fsspec:
            return str(info.mtime_ns)
        with suppress(NotImplementedError):
            return str(self._fsspec.modified(self.path))
        return None

    def read(self) -> bytes:
        with self.filesystem.open_input_stream(self.path, compression=None) as stream:
            return stream.read()

    def write(self, content: bytes) -> None:
        with self.create() as stream:
            stream.write(content)

    def open(self) -> Any:
        return self.filesystem.open_input_file(self.path)

    def create(self) -> Any:
        return self.filesystem.open_output_stream(self.path, compression=None)

    def copy_to(self, target: "StoragePath") -> None:
        with self.open() as source, target.create() as sink:
            copyfileobj(source, sink, COPY_BYTES)

    def move_to(self, target: "StoragePath") -> None:
        try:
            if self._fsspec and glob.has_magic(self.path + target.path):
                raise NotImplementedError("fsspec would take the names for patterns")
            self.filesystem.move(self.path, target.path)
        except (OSError, NotImplementedError):
            if self.is_local:
                raise
            # Some stores cannot move, nor can S3 past 5 GB. An upload appears only at its end.
            try:
                self.copy_to(target)
            except BaseException:
                target.delete()
                raise
            self.delete()

    def make_folder(self) -> None:
        """An object store needs none and may forbid it; if it was needed, the next write fails."""
        with suppress(*() if self.is_local else (OSError, NotImplementedError)):
            self.filesystem.create_dir(self.path)

    def delete(self) -> None:
        if self.is_file:
            # Arrow would call fsspec's rm, which takes the name for a pattern.
            (self._fsspec.rm_file if self._fsspec else self.filesystem.delete_file)(self.path)

    @property
    def _fsspec(self) -> Any:
        return getattr(getattr(self.filesystem, "handler", None), "fs", None)


def absolute(path: str | PathLike[str]) -> Path:
    """Without `..`, which leads where the system says. Links after the last keep their names."""
    parts = Path(path).absolute().parts
    end = max((place + 1 for place, part in enumerate(parts) if part == ".."), default=0)
    return Path(os.path.realpath(Path(*parts[:end])), *parts[end:]) if end else Path(*parts)


def locate(location: str | PathLike[str], filesystem: Any = None) -> StoragePath:
    """A path, a URL that pyarrow knows, or a path on a pyarrow or fsspec `filesystem`."""
    if not isinstance(location, str | PathLike) or not (fspath(location) or filesystem):
        raise MaxentError(f"{location!r} is not a path; name a file, a folder or a URL.")
    if BAD_NAME.search(text := fspath(location)):
        raise MaxentError(f"The name {text!r} is not UTF-8; rename it.")
    if filesystem is not None:
        filesystem, path = _on(filesystem, text)
    elif "://" in text:
        filesystem, path = _from_url(text)
    else:
        filesystem, path = fs.LocalFileSystem(), os.path.expanduser(text)
    if isinstance(filesystem, fs.LocalFileSystem):
        return StoragePath(absolute(path).as_posix())
    return StoragePath(path.rstrip("/"), filesystem)


def _on(filesystem: Any, path: str) -> tuple[fs.FileSystem, str]:
    """A view of a folder is unwrapped, so that its root has a name and overlaps can be seen."""
    within = path.split("://", 1)[-1].lstrip("/")
    if isinstance(filesystem, fs.SubTreeFileSystem):
        return _on(filesystem.base_fs, posixpath.normpath(filesystem.base_path + within))
    if isinstance(filesystem, fs.FileSystem):
        return filesystem, path.split("://", 1)[-1]
    if not hasattr(filesystem, "_strip_protocol"):
        raise MaxentError(f"{filesystem!r} is not a file system; give one of pyarrow or fsspec.")
    if filesystem.protocol == "dir":
        return _on(filesystem.fs, posixpath.normpath(posixpath.join(filesystem.path, within)))
    path = filesystem._strip_protocol(path)
    if getattr(filesystem, "local_file", False) and "file" in filesystem.protocol:
        return fs.LocalFileSystem(), path
    return fs.PyFileSystem(fs.FSSpecHandler(filesystem)), path


def _from_url(url: str) -> tuple[fs.FileSystem, str]:
    try:
        return fs.FileSystem.from_uri(url)
    except (ValueError, NotImplementedError, ImportError):
        # pyarrow's message repeats the URL, with any secret in it.
        raise MaxentError(
            f"pyarrow cannot open this {url.split('://')[0]}:// address; check its scheme and "
            "options, and write a space as %20."
        ) from None
