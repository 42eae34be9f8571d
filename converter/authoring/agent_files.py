"""The logs and files that an agent's harness leaves in a folder."""

from typing import Any

from converter.authoring.events.event_log import EventLog
from converter.authoring.excerpts import clipped, shortened
from converter.authoring.run import Run
from converter.inputs.ignored_names import NEVER_RESULTS
from converter.inputs.input_error import InputError
from converter.inputs.source import Source
from evalpress.fields import Fields, Json, as_text
from evalpress.terminal import printable
from evalpress.wording import plural

_FILE_BYTES = 1 << 20
_FOLDER_CHARACTERS = 20 << 20


def is_inside(file: Source, folder: Source) -> bool:
    """An agent can leave a link to any file of this machine, which must not end up on a site."""
    return file.is_file and file.path.resolve().is_relative_to(folder.path.resolve())


def read_text(folder: Source, name: str) -> str:
    """Empty if the file is not there."""
    file = folder / name
    return file.text() if is_inside(file, folder) else ""


def read_log(folder: Source, name: str) -> str:
    return printable(read_text(folder, name)).rstrip()


def optional_json(file: Source, run: Run) -> Any:
    """A file that no verdict depends on. None if it is absent, empty or damaged, the last with a warning."""
    if not file.is_file or not file.head.strip():
        return None
    try:
        return file.json()
    except InputError as error:
        run.warn(f"a file is left out. {error}")
        return None


def pass_flag(file: Source, record: Fields, name: str, line: int | None = None) -> bool | None:
    """A verdict that was respelled must not pass for being text, as "false" would."""
    flag = record.get(name)
    if name in record and isinstance(flag, bool | None):
        return flag
    found = f"is {shortened(as_text(flag), 40)!r}" if name in record else "is missing"
    raise file.error(f"a result's {name} {found}, where true or false belongs. Restore the file.", line)


def log_events(label: str, log: str) -> list[Json]:
    """One labelled message, or none for an empty log."""
    event = {"type": "message", "role": "user", "text": clipped(log), "evalpress": {"label": label, "plain": True}}
    return [event] if log.strip() else []


def numbered_folders(folder: Source, prefix: str) -> dict[int, Source]:
    """Those named as `run-2` and `run-10`, in the order of their numbers."""
    found = {child.name.removeprefix(prefix): child for child in folder.children(f"{prefix}*") if child.is_dir}
    return {int(number): found[number] for number in sorted(filter(str.isdecimal, found), key=int)}


def episode_events(folder: Source) -> list[Json]:
    """The Terminus agents log each call of the model in a folder of its own."""
    log = EventLog()
    for episode in numbered_folders(folder, "episode-").values():
        prompt = read_log(folder, f"{episode.name}/prompt.txt")
        reply = read_log(folder, f"{episode.name}/response.txt") or read_log(folder, f"{episode.name}/response.json")
        for role, text in (("user", prompt), ("assistant", reply)):
            if text:
                log.add({"type": "message", "role": role, "text": text}, plain=True)
    return log.events


def text_files(folder: Source, run: Run) -> dict[str, str]:
    """By their paths within the folder."""
    files: dict[str, str] = {}
    room, left_out = _FOLDER_CHARACTERS, 0
    for file in () if folder.path.is_symlink() else folder.walk(everything=True):
        path = file.path.relative_to(folder.path).with_name(file.name)
        if not NEVER_RESULTS.isdisjoint(path.parts):
            continue
        content = _small_text(file) if is_inside(file, folder) else None
        if content is None or len(content) > room:
            left_out += 1
        else:
            files[path.as_posix()] = content
            room -= len(content)
    if left_out:
        run.note(f"{folder.label}: left out {plural(left_out, 'file')} (binary, too large, or linked from outside).")
    return files


def _small_text(file: Source) -> str | None:
    try:
        with file.open() as stream:
            data = stream.read(_FILE_BYTES + 1)
        return data.decode() if len(data) <= _FILE_BYTES and b"\0" not in data else None
    except (InputError, UnicodeDecodeError):
        return None
