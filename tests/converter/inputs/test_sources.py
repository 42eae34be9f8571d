"""Files as people save them, archives, and input that is bad."""

import gzip
import io
import json
import shutil
import tarfile
import zipfile

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from converter import InputError, Source, convert
from converter.inputs import limits, parsers
from tests.converter.rows import SCRIPT, as_text, row, verdicts, write_rows
from tests.converter.support import convert_and_open, error_of, warnings_of

TEXT = as_text(row("café"), row("naïve – 2", "failed"))
EXPECTED = {("café", 0): "passed", ("naïve – 2", 0): "failed"}


def source_of(tmp_path, data, name="input.json"):
    (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return Source(tmp_path / name, label=name)


def converted(tmp_path, data, name="rows.jsonl", **options):
    return convert_and_open(source_of(tmp_path, data, name).path, tmp_path / "root", format=SCRIPT, **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_result(encoding, line_end, tmp_path):
    results = converted(tmp_path, TEXT.replace("\n", line_end).encode(encoding))
    assert verdicts(results) == EXPECTED
    assert ["--encoding" in warning for warning in warnings_of(results)] == [True] * (encoding == "cp1252")


def test_another_code_page_is_read_when_named(tmp_path):
    assert list(verdicts(converted(tmp_path, as_text(row("тест")).encode("cp1251"), encoding="cp1251"))) == [
        ("тест", 0)
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_last_line_cut_anywhere_is_an_interrupted_run(encoding, tmp_path):
    data, first = TEXT.encode(encoding), len(as_text(row("café")).encode(encoding))
    for cut in range(first + 2, len(data) - 2):
        source = source_of(tmp_path, data[:cut])
        assert [value["row"]["id"] for _, value in source.json_lines()] == ["café"]
    results = converted(tmp_path, data[:-20])
    assert (len(verdicts(results)), results.snapshots[0].completed_at) == (1, None)
    assert warnings_of(results) == ["it is cut off in line 2. What came before is kept, as an interrupted run."]
    assert converted(tmp_path, data).snapshots[0].completed_at


def test_a_cut_off_gzip_file_is_an_interrupted_run(tmp_path):
    data = gzip.compress(as_text(*(row(str(number)) for number in range(40))).encode(), compresslevel=0)
    (snapshot,) = converted(tmp_path, data[: len(data) // 2], "rows.jsonl.gz").snapshots
    assert (10 < len(snapshot.attempts) < 30, snapshot.completed_at) == (True, None)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (TEXT.replace("\n", "\n{oops}\n", 1), ", line 2: this is not valid JSON"),
        (TEXT + "Traceback (most recent call last):\n", ", line 3: this is not valid JSON"),
        (TEXT + '{"other": 1}\n', ", line 3: the converter rows-converter raised KeyError: 'row' (rows_converter.py"),
        (TEXT + "[" * 100_000 + "\n", ", line 3: it is nested too deeply"),
        (as_text(row("a", fields={"attempt": 0})) * 2, ', line 2: Attempt 0 of "a" is already'),
        (as_text(row("a", started_at="Tuesday")), '"Tuesday" is not a time'),
        (as_text(row("a", fields={"x": json.loads("[" * 400 + "]" * 400)})), "nested"),
        (json.dumps([row("a")], indent=1), ", line 1: this is not a whole JSON value"),
        (TEXT[:30], ", line 1: the JSON is cut off"),
        ("", ": the file is empty"),
        (gzip.compress(TEXT.encode())[:-8] + bytes(8), ": the gzip data is damaged"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_bad_input_names_the_file_and_line(data, expected, tmp_path):
    path = source_of(tmp_path, data).path
    message = error_of(path, tmp_path / "root", format=SCRIPT)
    assert message.startswith(str(path))
    assert expected in message


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(items=st.lists(JSON, max_size=6), indent=st.sampled_from([None, 1]), chunk=st.integers(1, 9), data=st.data())
def test_a_streamed_array_is_the_parsed_array_and_a_cut_one_is_refused(items, indent, chunk, data):
    text = json.dumps(items, indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parsers, "_CHUNK", chunk)
        assert [item for _, item in parsers.JsonStream(io.StringIO(text)).items()] == items
        with pytest.raises(parsers.ParseError):
            list(parsers.JsonStream(io.StringIO(text[: data.draw(st.integers(0, len(text) - 1))])).items())


def test_array_items_know_their_lines(tmp_path):
    assert list(source_of(tmp_path, '[\n{"a":\n1},\n\n2]').json_items()) == [(2, {"a": 1}), (5, 2)]


@pytest.mark.parametrize("rest", ['1}\n{"c": 2}', '[NaN, "cut', '"\\ud800", "c": [,,]}', "[" * 5000])
def test_detection_sees_the_start_of_a_damaged_document(rest, tmp_path):
    assert source_of(tmp_path, '{"a": 1, "b": ' + rest).has_keys("a")


def test_a_yaml_bomb_is_refused(tmp_path):
    levels = [f"l{level}: &l{level} [{', '.join([f'*l{level - 1}'] * 10)}]" for level in range(1, 12)]
    with pytest.raises(InputError, match=r"line \d+: its aliases expand"):
        source_of(tmp_path, "\n".join(["l0: &l0 [x]", *levels])).yaml()


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(members, compression=""):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


MEMBERS = {"out/rows.jsonl": TEXT.encode(), "out/notes.txt": b"hello"}
ARCHIVES = {
    "ci.zip": zipped(MEMBERS),
    "download": zipped(MEMBERS),
    "windows.ZIP": zipped({"out\\rows.jsonl": TEXT, "out\\notes.txt": "", "__MACOSX/._rows.jsonl": "x"}),
    "ci.tar": tarred(MEMBERS),
    "ci.tgz": tarred(MEMBERS, "gz"),
    "ci.tar.gz": tarred(MEMBERS, "gz"),
    "ci.tar.xz": tarred(MEMBERS, "xz"),
    "ci.tar.bz2": tarred(MEMBERS, "bz2"),
    "ci.tar.zst": zstandard.compress(tarred(MEMBERS)),
    "nested.zip": zipped({"inner.tar.gz": tarred(MEMBERS, "gz")}),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_is_searched_like_a_folder(name, tmp_path):
    results = converted(tmp_path, ARCHIVES[name], name)
    assert verdicts(results) == EXPECTED
    (passed_over,) = results.report.unrecognised
    assert passed_over.startswith(str(tmp_path / name))
    assert passed_over.endswith("out/notes.txt")


def nested(depth):
    return zipped({"more.zip": nested(depth - 1)}) if depth else zipped(MEMBERS)


BAD_ARCHIVES = {
    "up.zip": (zipped({**MEMBERS, "../escaped.txt": "x"}), "points outside"),
    "up.tar": (tarred({"a/../../escaped.txt": b"x"}), "points outside"),
    "absolute.tar": (tarred({"/escaped.txt": b"x"}), "points outside"),
    "drive.zip": (zipped({"C:\\escaped.txt": "x"}), "points outside"),
    "bomb.zip": (zipped({"zeros.jsonl": bytes(2 * limits.MB)}), "times its size"),
    "bomb.tgz": (tarred({"zeros.jsonl": bytes(2 * limits.MB)}, "gz"), "times its size"),
    "bomb.jsonl.gz": (gzip.compress(TEXT.encode() + b" " * 2 * limits.MB), "times its size"),
    "cut.zip": (zipped(MEMBERS)[:-30], "damaged or cut off"),
    "cut.tar": (tarred(MEMBERS)[:600], "damaged or cut off"),
    "cut-between-members.tar": (tarred(MEMBERS)[:1024], "damaged or cut off"),
    "deep.zip": (nested(4), "nested more than"),
    "bomb-of-bombs.zip": (
        zipped({f"{n}.zip": zipped({"z": bytes(limits.MB // 2)}) for n in range(9)}),
        "times its size",
    ),
}


@pytest.mark.parametrize("name", BAD_ARCHIVES)
def test_a_bad_archive_is_refused(name, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", limits.MB)
    data, expected = BAD_ARCHIVES[name]
    errors = convert(source_of(tmp_path, data, name).path, tmp_path / "root", format=SCRIPT).errors
    assert expected in errors[0]
    assert errors[0].startswith(str(tmp_path / name))
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_missing_member_is_named_by_its_archive(tmp_path):
    (tmp_path / "mine.py").write_text("def convert(source, run):\n    (source.parent / 'gone.json').json()")
    archive = shutil.make_archive(tmp_path / "run", "zip", write_rows(tmp_path / "in/rows.jsonl", row("a")).parent)
    error = error_of(archive, tmp_path / "root", format=str(tmp_path / "mine.py"))
    assert error == f"{archive}/gone.json: No such file or directory."


def test_links_in_a_tar_file_are_not_followed(tmp_path):
    outside = write_rows(tmp_path / "outside/rows.jsonl", row("private"))
    with tarfile.open(tmp_path / "links.tar", "w") as archive:
        link = tarfile.TarInfo("rows.jsonl")
        link.type, link.linkname = tarfile.SYMTYPE, str(outside)
        archive.addfile(link)
    assert "holds no rows-converter results" in error_of(tmp_path / "links.tar", tmp_path / "root", format=SCRIPT)


def test_a_search_passes_over_tools_folders_the_root_and_loops(tmp_path):
    for name in ("a/rows.jsonl", "node_modules/rows.jsonl", "env/rows.jsonl", ".hidden/rows.jsonl"):
        write_rows(tmp_path / name, row(name))
    (tmp_path / "env/pyvenv.cfg").touch()
    (tmp_path / "a/loop").symlink_to(tmp_path)
    for _ in range(2):
        results = convert_and_open(tmp_path, tmp_path / "root", format=SCRIPT)
        assert {eval_id for eval_id, _ in verdicts(results)} == {"a/rows.jsonl", ".hidden/rows.jsonl"}
        assert results.report.unrecognised == []


def test_the_encoding_may_show_late_and_a_mixed_file_is_refused(tmp_path):
    plain = b'{"id": "plain", "passed": true}\n' * 5000
    accented = '{"id": "café", "passed": true}\n'
    (file := tmp_path / "late.jsonl").write_bytes(plain + accented.encode("cp1252"))
    assert list(Source(file).json_lines())[-1][1]["id"] == "café"
    file.write_bytes(accented.encode() + plain + accented.encode("cp1252"))
    with pytest.raises(InputError, match=r"line 5002: this is not utf-8 text"):
        list(Source(file).json_lines())
