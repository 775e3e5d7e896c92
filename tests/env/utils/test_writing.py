import errno
import os

import pytest

from gscan_env.utils.files import atomic_write, has_valid_checksum, write_json


def test_a_failed_write_leaves_the_old_file(saved):
    path = saved("old")
    with pytest.raises(ZeroDivisionError), atomic_write(path) as file:
        file.write(bytes(1 // 0))
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_a_full_disk_is_reported_with_the_name_of_the_file(saved, monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = saved("old", "result.json")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space left on device: .*result\.json'$") as raised:
        write_json(path, {"score": 1})
    assert raised.value.errno == errno.ENOSPC
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["in the way/result.json", "x" * 245 + ".json"])
def test_an_error_names_the_file_and_not_its_folder_or_its_temporary_name(saved, name):
    path = saved("a file", "in the way").parent / name
    with pytest.raises(OSError) as raised:
        write_json(path, {"score": 1})
    assert raised.value.filename == str(path)


def test_an_error_without_a_number_names_the_file(tmp_path):
    path = tmp_path / "film.gif"
    with pytest.raises(OSError, match=r"film\.gif: encoder error"), atomic_write(path):
        raise OSError("encoder error")


def test_an_error_about_another_file_keeps_that_name(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"source\.txt"), atomic_write(tmp_path / "copy"):
        (tmp_path / "source.txt").read_bytes()


def test_the_checksum_notices_an_edit_but_not_windows_line_endings(tmp_path):
    path = tmp_path / "result.json"
    write_json(path, {"score": 1})
    written = path.read_bytes()

    path.write_bytes(written.replace(b"\n", b"\r\n"))
    assert has_valid_checksum(path)
    path.write_bytes(written.replace(b'"score": 1', b'"score": 2'))
    assert not has_valid_checksum(path)
