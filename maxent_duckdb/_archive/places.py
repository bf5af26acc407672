"""Folders on any file system, with the files in them named by relative, /-separated paths."""

import os
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from shutil import copyfileobj
from typing import Any

from pyarrow import fs

from .._core.errors import MaxentError


@dataclass(frozen=True)
class Place:
    filesystem: fs.FileSystem
    path: str

    def __str__(self) -> str:
        """Without the credentials that its URL may have held."""
        return self.path if self.is_local else f"{self._scheme}://{self.path}"

    def __truediv__(self, name: str) -> "Place":
        return Place(self.filesystem, posixpath.join(self.path, name))

    @property
    def parent(self) -> "Place":
        return Place(self.filesystem, posixpath.dirname(self.path))

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    @property
    def kind(self) -> fs.FileType:
        return self.filesystem.get_file_info(self.path).type

    @property
    def apparent_kind(self) -> fs.FileType:
        """Keys that are limited to `folder/` may not ask about `folder` itself."""
        try:
            return self.kind
        except OSError:
            return fs.FileType.Unknown

    def make_folder(self) -> None:
        """An object store needs none and may forbid it; if it was needed, the next write fails."""
        with suppress(*() if self.is_local else (OSError, NotImplementedError)):
            self.filesystem.create_dir(self.path)

    def move(self, target: "Place") -> None:
        try:
            self.filesystem.move(self.path, target.path)
        except (OSError, NotImplementedError):
            if self.is_local:
                raise
            # Some stores cannot move, nor can S3 past 5 GB. An upload appears only at its end.
            with self.open() as source:
                try:
                    with target.create() as sink:
                        copyfileobj(source, sink, 2**23)
                except BaseException:
                    target.delete()
                    raise
            self.delete()

    def relative_to(self, folder: "Place") -> str | None:
        """Our path within `folder`, which is empty for the folder itself; None if outside it."""
        ours, theirs = (str(place._resolved()).rstrip("/") + "/" for place in (self, folder))
        return ours.removeprefix(theirs).rstrip("/") if ours.startswith(theirs) else None

    def files(self, recursive: bool = True) -> list[str]:
        if fsspec := self._fsspec:
            fsspec.invalidate_cache()
        selector = fs.FileSelector(self.path, allow_not_found=True, recursive=recursive)
        start = len(self.path.rstrip("/")) + 1
        try:
            found = self.filesystem.get_file_info(selector)
            return sorted(info.path[start:] for info in found if info.is_file)
        except UnicodeDecodeError as error:
            raise MaxentError(
                f"The name {error.object!r} is not UTF-8; rename that file."
            ) from None

    def modified(self) -> str | None:
        """The time of the last change, if the file system keeps one."""
        info = self.filesystem.get_file_info(self.path)
        if info.mtime_ns is not None or not self._fsspec:
            return str(info.mtime_ns)
        try:
            return str(self._fsspec.modified(self.path))
        except NotImplementedError:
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

    def delete(self) -> None:
        if self.kind == fs.FileType.File:
            self.filesystem.delete_file(self.path)

    def _resolved(self) -> "Place":
        if not self.is_local:
            return self
        return Place(self.filesystem, Path(os.path.realpath(self.path)).as_posix())

    @property
    def _fsspec(self) -> Any:
        return getattr(getattr(self.filesystem, "handler", None), "fs", None)

    @property
    def _scheme(self) -> str:
        protocol = self._fsspec.protocol if self._fsspec else self.filesystem.type_name
        return protocol if isinstance(protocol, str) else protocol[0]


def locate(location: str | PathLike[str], filesystem: Any = None) -> Place:
    """A path, a URL that pyarrow knows, or a path on a pyarrow or fsspec `filesystem`."""
    if not isinstance(location, str | PathLike) or not (text := fspath(location)):
        raise MaxentError(f"{location!r} is not a path; name a file, a folder or a URL.")
    if re.search("[\0\ud800-\udfff]", text):
        raise MaxentError(f"The name {text!r} is not UTF-8; rename it.")
    if filesystem is not None:
        filesystem, path = _on(filesystem, text)
    elif "://" in text:
        filesystem, path = _from_url(text)
    else:
        filesystem, path = fs.LocalFileSystem(), os.path.expanduser(text)
    if isinstance(filesystem, fs.LocalFileSystem):
        return Place(filesystem, Path(os.path.abspath(path)).as_posix())
    return Place(filesystem, path.rstrip("/"))


def _on(filesystem: Any, path: str) -> tuple[fs.FileSystem, str]:
    if isinstance(filesystem, fs.FileSystem):
        return filesystem, path.split("://", 1)[-1]
    if not hasattr(filesystem, "_strip_protocol"):
        raise MaxentError(f"{filesystem!r} is not a file system; give one of pyarrow or fsspec.")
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
