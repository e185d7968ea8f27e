"""A prompt file means the same however it was saved, or is refused with the place."""

import json

import pytest

from genai_compat.check.inputs import Conversation
from genai_compat.check.prompts import MAX_PROMPTS, read_prompts
from genai_compat.errors import BadInput

PROMPTS = ["Why, really?", "Grüße"]


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_prompts(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeffWhy, really?\r\n\r\n Grüße "),
        ("a.jsonl", '"Why, really?"\n\n{"id": 1, "Prompt": "Grüße"}\n'),
        ("a.CSV", ',prompts,answers\n0,"Why, really?",x\n,,\n1,Grüße,y\n'),
        ("a.csv", "\ufeffId; Question\r\n1;Why, really?\r\n2; Grüße\r\n"),
        ("a.tsv", "text\tnote\nWhy, really?\t\nGrüße\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    assert read(tmp_path, name, content) == PROMPTS


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", " \n", "no prompts"),
        ("a.txt", "Grüße".encode("latin-1"), "UTF-8"),
        ("a.txt", "x\n" * (MAX_PROMPTS + 1), "the limit is"),
        ("a.json", '["x"]', "name the file .jsonl"),
        ("a.jsonl", '"x"\n{"prompt": 1}', "line 2"),
        ("a.jsonl", "{'prompt': 'x'}", "line 1: not JSON"),
        ("a.csv", "answers\nx", "must name a column"),
        ("a.csv", "prompt\nWhy, really?", "line 2: more cells"),
        ("a.csv", 'prompt\n"open', "line 2"),
        ("a.csv", "x" * 2**18, "line 1: field larger"),
        ("a.csv", "prompt\n" + "x" * 2**18, "line 2: field larger"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(BadInput, match=cause) as refusal:
        read(tmp_path, name, content)
    assert name in str(refusal.value)


def test_60_mb_of_prompts_are_refused_by_their_size(tmp_path):
    with pytest.raises(BadInput, match="larger than the limit of 4 MiB"):
        read(tmp_path, "a.txt", b"x\n" * 30_000_000)


def test_a_conversation_ends_where_the_model_is_to_answer(tmp_path):
    asked = {"role": "user", "content": [{"type": "text", "text": "Hi"}]}
    line = {"Messages": [asked, {"role": "assistant", "content": "Hello"}], "tools": [{"a": 1}]}
    expected = Conversation([{"role": "user", "content": "Hi"}], [{"a": 1}])
    assert read(tmp_path, "a.jsonl", json.dumps(line)) == [expected]


@pytest.mark.parametrize(
    "messages",
    [[], ["Hi"], [{"content": "Hi"}], [{"role": "user", "content": [{"type": "image"}]}]],
)
def test_a_bad_conversation_is_refused_with_its_line(tmp_path, messages):
    with pytest.raises(BadInput, match="line 2"):
        read(tmp_path, "a.jsonl", f'"x"\n{json.dumps({"messages": messages})}')
