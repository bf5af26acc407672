"""A file for each document, in a folder for each label."""

import re
from collections.abc import Sequence
from pathlib import Path

from .request import Request
from .scratch import Rows
from .text_files import whole_text

_SPLIT = re.compile(r"(?:.*[-_ ])?(train|test|dev|val|valid|validation)(?:ing)?", re.IGNORECASE)


def read_folders(root: Path, files: Sequence[Path], request: Request) -> Rows:
    """`root/label/…/file`, or `root/train/label/…/file`. Without folders, there are no labels."""
    places = [path.relative_to(root) for path in files]
    tops = {place.parts[0] for place in places if len(place.parts) > 1}
    levels = ["label"] if tops else []
    splits = {top: match[1].lower() for top in tops if (match := _SPLIT.fullmatch(top))}
    if len(splits) == len(tops) and any(len(place.parts) > 2 for place in places):
        levels = ["split", "label"]
    request.note_files_left_out(
        [place for place in places if len(place.parts) <= len(levels)], "outside a label's folder"
    )

    def row(place: Path) -> list[str]:
        folders = list(place.parts[: len(levels)])
        if "split" in levels:
            folders[0] = splits[folders[0]]
        return [whole_text(root / place, request.encoding), *folders, place.as_posix()]

    rows = (row(place) for place in places if len(place.parts) > len(levels))
    return Rows(["text", *levels, "file"], rows)
