"""People's files are read as they were saved, and what is past a limit is refused."""

import os
import threading
from contextlib import suppress

import pytest

from genai_compat.errors import BadInput
from genai_compat.files import read_text, read_toml


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "file").write_text("Grüße\n你好\n", encoding=encoding, newline="\r\n")
    assert read_text(tmp_path / "file") == "Grüße\n你好\n"


def test_a_code_page_is_not_guessed_at(tmp_path):
    (tmp_path / "file").write_text("Grüße", encoding="cp1252")
    with pytest.raises(BadInput, match=r"not UTF-8 \(byte 2\)"):
        read_text(tmp_path / "file")


def test_the_limit_is_the_most_that_is_read(tmp_path):
    (tmp_path / "file").write_text("x" * 2**19)
    assert len(read_text(tmp_path / "file", 2**19)) == 2**19
    with pytest.raises(BadInput, match=r"limit of 0\.25 MiB"):
        read_text(tmp_path / "file", 2**18)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no FIFOs")
def test_an_endless_file_is_refused(tmp_path):
    def write_for_ever():
        with suppress(BrokenPipeError), (tmp_path / "pipe").open("wb", buffering=0) as pipe:
            while True:
                pipe.write(b"x" * 2**16)

    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=write_for_ever, daemon=True).start()
    with pytest.raises(BadInput, match="limit of 64 MiB"):
        read_text(tmp_path / "pipe")


@pytest.mark.parametrize(
    "text",
    [f"a = {'[' * 5000}{']' * 5000}", f"a = {'{a = ' * 5000}1{'}' * 5000}", "a." * 5000 + "a = 1"],
    ids=["lists", "tables", "dotted key"],
)
def test_deeply_nested_toml_is_refused(tmp_path, text):
    (tmp_path / "file.toml").write_text(text)
    with pytest.raises(BadInput, match="too deeply"):
        read_toml(tmp_path / "file.toml", dict)
