"""The log of a root's changes: a line for each batch that a command applied, and one for each mark of an undo."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from evalpress import jsonio
from evalpress.changes.state_folder import (
    JOURNAL,
    LOG,
    RESTORE_POINTS,
    VERSION,
    ChangeError,
    damage_reported,
    require_version,
)
from evalpress.format.times import format_time

Action = Literal["added", "replaced", "archived", "moved"]
ACTIONS: tuple[Action, ...] = ("added", "replaced", "archived")
"""What becomes of files. A run's folder can also be moved."""
CHANGE_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")


class Touched(NamedTuple):
    action: Action
    path: str
    experiment_id: str | None = None
    started_at: str | None = None
    """With `experiment_id`, set where the path is a whole snapshot."""


@dataclass
class LoggedChange:
    id: str
    at: str
    command: str
    inputs: list[str]
    protective: bool = False
    batches: int = 0
    touched: list[Touched] = field(default_factory=list)
    undoes: list[str] = field(default_factory=list)
    undone_by: str | None = None
    partly_undone: bool = False
    """Some of it was skipped, or the undo was itself partly undone."""


def read_log(root: Path) -> list[LoggedChange]:
    """Oldest first. Takes no lock: a last line that is still being written is left out, and a cut one made anew."""
    changes: dict[str, LoggedChange] = {}
    marks: dict[str, dict[str, bool]] = {}
    lines = [*whole_lines(root).splitlines(), *map(jsonio.dumps, lost_lines(root))]
    for number, line in enumerate(lines, 1):
        place = f"{root / LOG}, line {number},"
        with damage_reported(place, "Mend the line, or delete it to forget that change."):
            if line.strip():
                record = jsonio.loads(line)
                require_version(record, place)
                if "mark" in record:
                    marks.setdefault(str(record["by"]), {})[str(record["mark"])] = bool(record["partly"])
                else:
                    _add_batch(changes, record)
    _apply_marks(changes, marks)
    return list(changes.values())


def whole_lines(root: Path) -> bytes:
    try:
        data = (root / LOG).read_bytes()
    except FileNotFoundError:
        return b""
    end = data.rfind(b"\n") + 1
    try:
        jsonio.loads(data[end:])
    except ValueError:
        return data[:end]
    return data  # An editor dropped the last line break.


def whole_size(root: Path) -> int:
    """The length of `whole_lines`. Each of a change's thousands of batches asks, so a sound log is not read."""
    with suppress(OSError), open(root / LOG, "rb") as file:
        size = file.seek(-1, os.SEEK_END) + 1
        if file.read() == b"\n":
            return size
    return len(whole_lines(root))


def cut_line(root: Path) -> bytes:
    """What is left of a last line that nobody is writing."""
    try:
        with open(root / LOG, "rb") as file:
            file.seek(whole_size(root))
            return b"" if (root / JOURNAL).exists() else file.read().strip()
    except FileNotFoundError:
        return b""


def lost_lines(root: Path) -> list[dict[str, Any]]:
    """After a cut, the batches that have a restore point but no line."""
    if not (rest := cut_line(root)):
        return []
    whole, command = whole_lines(root), re.search(rb'"command":"(\w+)"', rest)
    lines = []
    for manifest in sorted((root / RESTORE_POINTS).glob("*/manifest-*.json")):
        name, batch = manifest.parent.name, manifest.stem.removeprefix("manifest-")
        if not (CHANGE_ID.fullmatch(name) and batch.isdigit()) or f'"id":"{name}","batch":{batch},'.encode() in whole:
            continue
        line: dict[str, Any] = {"version": VERSION, "id": name, "batch": int(batch)}
        line["at"] = format_time(datetime.strptime(f"{name[:15]}Z", "%Y%m%d-%H%M%S%z"))
        line |= {"command": command[1].decode() if command else "(unknown)", "protective": b'"protective":true' in rest}
        with damage_reported(manifest, f"Delete the cut last line of {root / LOG} to forget that change."):
            for entry in jsonio.loads(manifest.read_bytes())["entries"]:
                action = action_of(entry["before"], entry["after"])
                line.setdefault(action, []).append({"path": entry["path"]})
        lines.append(line)
    return lines


def action_of(before: object, after: object) -> Action:
    return "archived" if not after else "replaced" if before else "added"


def write_tail(root: Path, offset: int, lines: list[dict[str, Any]], *, durable: bool = False) -> None:
    """Makes `lines` all that follows `offset`. Doing so twice is the same as once, which recovery relies on."""
    path = root / LOG
    if not offset and not lines:
        path.unlink(missing_ok=True)
        return
    with open(path, "a+b") as file:
        end = min(offset, file.seek(0, os.SEEK_END))
        file.truncate(end)
        file.seek(max(end - 1, 0))
        if lines:
            opening = b"" if file.read(1) in (b"", b"\n") else b"\n"
            file.write(opening + b"".join(jsonio.dumps(line) + b"\n" for line in lines))
        if durable:
            file.flush()
            os.fsync(file.fileno())


def find_change(changes: list[LoggedChange], text: str) -> LoggedChange:
    """By its id, or by a start or end of it that no other has."""
    found = [change for change in changes if text and (change.id.startswith(text) or change.id.endswith(text))]
    if len(found) != 1:
        count = f"{len(found)} changes have" if found else "No change has"
        raise ChangeError(f'{count} an id like "{text}". `evalpress history` lists the ids.')
    return found[0]


def _add_batch(changes: dict[str, LoggedChange], record: dict[str, Any]) -> None:
    if not CHANGE_ID.fullmatch(change_id := record["id"]):
        raise ValueError("its id is not one of ours")
    if change_id not in changes:
        inputs = [str(each) for each in record.get("inputs", [])]
        at = format_time(record["at"])
        changes[change_id] = LoggedChange(change_id, at, str(record["command"]), inputs, bool(record["protective"]))
    change = changes[change_id]
    change.batches = max(change.batches, int(record["batch"]))
    for action in get_args(Action):
        for item in record.get(action, []):
            change.touched.append(Touched(action, str(item["path"]), item.get("experimentId"), item.get("startedAt")))


def _apply_marks(changes: dict[str, LoggedChange], marks: dict[str, dict[str, bool]]) -> None:
    """Newest first, because an undo that was itself undone marks nothing."""
    for undo in reversed(changes.values()):
        undo.undoes = list(marks.get(undo.id, ()))
        if undo.undone_by and not undo.partly_undone:
            continue
        for change_id, partly in marks.get(undo.id, {}).items():
            if (undone := changes.get(change_id)) and not undone.undone_by:
                undone.undone_by, undone.partly_undone = undo.id, partly or undo.partly_undone
