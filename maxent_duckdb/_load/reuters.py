"""The SGML files of Reuters-21578, with the ModApte split."""

import html
import re
from pathlib import Path
from typing import Any

from .._core.errors import MaxentError
from .request import Request
from .scratch import Rows
from .text_files import whole_text

_LISTS = ["places", "people", "orgs", "exchanges"]


def read_reuters(path: Path, request: Request) -> Rows:
    # The distribution is Latin-1: one story has a byte that UTF-8 does not allow.
    sgml = whole_text(path, request.encoding or "latin-1")
    stories = re.split(r"(?i)<REUTERS\b", sgml)[1:]
    if not stories:
        raise MaxentError(f"{path} has no <REUTERS> story; name its format with --source-format.")
    if not all("</REUTERS>" in story.upper() for story in stories):
        raise MaxentError(f"{path} has a story that is cut short; copy the file again.")
    names = ["id", "text", "label", "split", "title", "date", *_LISTS]
    return Rows(names, map(_row, stories), {name: [str] for name in ["label", *_LISTS]})


def _row(story: str) -> list[Any]:
    about = {key.upper(): value for key, value in re.findall(r'(\w+)="(.*?)"', story.split(">")[0])}
    split = about.get("LEWISSPLIT", "").lower()
    if about.get("TOPICS") != "YES" or split not in ("train", "test"):
        split = "unused"
    title, body, date = (_text(story, tag) for tag in ("TITLE", "BODY", "DATE"))
    # A brief story has only a title, and an unprocessed one has neither title nor body.
    text = "\n".join(filter(None, [title, body])) or _text(story, "TEXT")
    topics, *lists = (
        list(dict.fromkeys(map(html.unescape, _inside("".join(_inside(story, tag)), "D"))))
        for tag in ["TOPICS", *_LISTS]
    )
    return [about.get("NEWID"), text, topics, split, title or None, date, *lists]


def _inside(sgml: str, tag: str) -> list[str]:
    return re.findall(rf"(?is)<{tag}\b[^>]*>(.*?)</{tag}>", sgml)


def _text(story: str, tag: str) -> str:
    """Without inner elements. References to control characters decode to nothing."""
    return html.unescape(re.sub(r"(?s)<(\w+)>.*?</\1>", "", "".join(_inside(story, tag)))).strip()
