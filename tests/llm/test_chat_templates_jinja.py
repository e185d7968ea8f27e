"""One construct of Jinja at a time. A failure here names the cause of a real template's failure."""

import pytest

from genai_compat.compare import assert_same_answers
from genai_compat.pipelines.tokenizer.calls import RAISES
from genai_compat.pipelines.tokenizer.shapes import GPT2
from genai_compat.results.format import Fault
from genai_compat.samples.chats import ANSWER, CALL, FOLLOW_UP, QUESTION, SYSTEM, chat

pytestmark = pytest.mark.models(GPT2)

CHATS = {"chat": chat(SYSTEM, QUESTION, ANSWER, FOLLOW_UP)}
# Shows every message, so that GenAI sees no need for a fallback. `m` is a message, `s` its text.
EACH_MESSAGE = (
    "{% for m in messages %}{% set s = m['content'] %}[{{ m['role'] }}:{{ s }}]?{% endfor %}"
)

EXPRESSIONS = {
    "adjacent-strings": "'a' \"b\"\n 'c'",
    "escapes": r"'a\n\t\\\'b' + " + r'"\"c"',
    "unicode-escapes": r"'\u00e9\x41'",
    "not-ascii": "'é\uff5c▁' + s",
    "concatenation": "s ~ 1 ~ 'a'",
    "repetition": "'ab' * 2",
    "percent-format": "'%s-%d' % ('a', 1)",
    "arithmetic": "7 // 2 + 7 % 4 * 2 - 2",
    "power": "2 ** 3",
    "division": "7 / 2",
    "booleans": "true ~ False",
    "none": "none",
    "list": "['a', 1, none, true]",
    "dictionary": "{'a': 1, 'b': 'c'}",
    "trailing-comma": "{'a': 1,}['a']",
    "dict-function": "dict(m, a='b') | length",
    "number-keys": "{1: 'a', 2: 'b'}[2]",
    "tuple": "'y' if m.role in ('user', 'tool') else 'n'",
    "list-sum": "([1] + [2, 3]) | length",
    "conditional": "'a' if loop.first else 'b' if loop.last else 'c'",
    "conditional-without-else": "'a' if loop.first",
    "or-value": "'' or 'a'",
    "and-value": "'b' and 'c'",
    "comparison-chain": "'y' if 0 < loop.index < 3 else 'n'",
    "in-string": "'y' if 'Be' in s and 'x' not in s else 'n'",
    "in-dictionary": "'y' if 'role' in m and 'name' not in m else 'n'",
    "dot-index": "messages.0.role",
    "negative-index": "messages[-1]['role']",
    "slice": "messages[1:-1] | length",
    "reversed-slice": "messages[::-1][0].role",
    "string-slice": "s[:3] ~ s[-2:]",
    "slice-not-ascii": "'Köln'[:3]",
    "string-index": "m.role[0]",
    "undefined": "'a' ~ m.missing ~ missing",
    "special-tokens": "bos_token ~ eos_token",
    "pad-token": "pad_token",
    "unk-token": "unk_token",
    "loop-counters": "loop.index ~ loop.index0 ~ loop.revindex ~ loop.length",
    "loop-neighbours": "loop.previtem.role if loop.previtem else loop.nextitem.role",
    "range": "range(5, 0, -2) | join",
    "subscript-of-call": "range(3)[1]",
    "strip": "s.strip() ~ s.lstrip() ~ s.rstrip()",
    "strip-characters": r"s.strip('\n B') ~ s.rstrip('?')",
    "split": "s.split(' ')[-1]",
    "split-at-whitespace": "s.split() | length",
    "split-once": "s.split(' ', 1)[-1]",
    "rsplit": "s.rsplit(' ', 1)[0]",
    "splitlines": "s.splitlines() | length",
    "splitlines-of-system": "s.splitlines()[0] if m.role == 'system' else ''",
    "startswith": "'y' if s.startswith('Be') or s.endswith('?') else 'n'",
    "replace-method": "s.replace('e', 'E')",
    "case-methods": "m.role.upper() ~ 'AB'.lower() ~ m.role.title() ~ m.role.capitalize()",
    "find": "s.find('e')",
    "format-method": "'<{}>'.format(m.role)",
    "join-method": "'-'.join(['a', 'b'])",
    "get": "m.get('role') ~ m.get('missing', 'a')",
    "keys": "m.keys() | list | length",
    "sort": "['b', 'a'] | sort | join",
    "values": "m.values() | list | length",
    "trim": "s | trim",
    "length-not-ascii": "s | length",
    "case-filters": "m.role | upper ~ 'AB' | lower",
    "capitalize": "m.role | capitalize",
    "title": "m.role | title",
    "upper-not-ascii": "s | upper",
    "replace-filter": "s | replace('e', 'E')",
    "default": "m.missing | default('a') ~ '' | default('b', true)",
    "first": "(messages | first).role",
    "last": "(messages | last).role",
    "map": "messages | map(attribute='role') | unique | join(', ')",
    "selectattr": "messages | selectattr('role', 'equalto', 'user') | list | length",
    "rejectattr": "messages | rejectattr('role', 'in', ['user']) | list | length",
    "reject": "['a', 'b'] | reject('equalto', 'a') | join",
    "reverse": "['a', 'b'] | reverse | join",
    "min-max": "[1, 2] | min ~ [1, 2] | max",
    "int-string": "('4' | int + 1) | string",
    "indent": "s | indent(2)",
    "safe": "s | safe",
    "escape": "s | e",
    "format-filter": "'%s!' | format(m.role)",
    "type-tests": "'y' if s is string and m is mapping and 1 is number and messages is iterable",
    "string-is-sequence": "'y' if s is sequence else 'n'",
    "defined": "'y' if s is defined and m.missing is not defined and s is not none",
    "undefined-test": "'y' if m.missing is undefined else 'n'",
    "undefined-is-not-none": "'y' if m.missing is none else 'n'",
    "none-is-defined": "'y' if none is defined else 'n'",
    "boolean-tests": "'y' if true is true and false is false and true is boolean",
    "sameas": "'y' if loop.first is sameas true else 'n'",
    "even": "'y' if loop.index is even else 'n'",
}
STATEMENTS = {
    "whitespace-control": " a \n {%- if true -%} \n b {{- ' c ' -}} \n {%- endif %} d",
    "trimmed-blocks": "\n  {% if true %}\n  a\n  {% endif %}\nb\n",
    "indented-expression": "a\n  {{ 'b' }}",
    "kept-whitespace": "\n  {%+ if true %}a{% endif %}",
    "windows-lines": "{% if true %}\r\na\r\n{% endif %}\r\n",
    "comments": "a {# b\n {{ c }} #} d {#- e -#} f",
    "raw": "{% raw %}{{ a }}{% endraw %}",
    "elif": "{% if loop.first %}a{% elif loop.last %}b{% else %}c{% endif %}",
    "namespace": "{% set n = namespace(a=0) %}{% for i in [1, 2] %}{% set n.a = n.a + i %}"
    "{% endfor %}{{ n.a }}",
    "loop-scope": "{% set a = 0 %}{% for i in [1, 2] %}{{ a }}{% set a = i %}{% endfor %}{{ a }}",
    "set-block": "{% set a %}<{{ s }}>{% endset %}{{ a }}",
    "set-two": "{% set a, b = [1, 2] %}{{ b }}",
    "filter-block": "{% filter trim %} a {% endfilter %}",
    "loop-filter": "{% for i in [1, 2, 3] if i > 1 %}{{ loop.index }}{% endfor %}",
    "loop-else": "{% for i in [] %}a{% else %}b{% endfor %}",
    "items": "{% for k, v in {'b': 1, 'a': 2}.items() %}{{ k }}{{ v }}{% endfor %}",
    "items-filter": "{% for k, v in {'b': 1, 'a': 2} | items %}{{ k }}{{ v }}{% endfor %}",
    "dictsort": "{% for k, v in {'B': 1, 'a': 2} | dictsort %}{{ k }}{{ v }}{% endfor %}",
    "macro": "{% macro f(a, b='c') %}{{ a }}{{ b }}{% endmacro %}{{ f(1) }}{{ f(2, b='d') }}",
    "recursion": "{% macro f(n) %}{% if n %}{{ f(n - 1) }}a{% endif %}{% endmacro %}{{ f(3) }}",
    "call-block": "{% macro f() %}<{{ caller() }}>{% endmacro %}{% call f() %}a{% endcall %}",
}
# What transformers adds to Jinja.
ADDITIONS = {
    "break": "{% for i in [1, 2] %}{{ i }}{% break %}{% endfor %}",
    "continue": "{% for i in [1, 2] %}{% if i == 1 %}{% continue %}{% endif %}{{ i }}{% endfor %}",
    "generation": "{% generation %}a{% endgeneration %}",
    "strftime-now": "{{ strftime_now('%Y-%m-%d %b') | length }}",
    "tojson": "{{ {'b': [s, 1.5, none], 'a': true} | tojson }}",
    "tojson-indent": "{{ {'b': [1, 2], 'a': {'c': 'd'} } | tojson(indent=2) }}",
    "tojson-indent-empty": "{{ {'b': [], 'a': {} } | tojson(indent=2) }}",
    "tojson-ensure-ascii": "{{ s | tojson(ensure_ascii=False) }}",
    "tojson-separators": "{{ {'b': [1, 2]} | tojson(separators=(',', ':')) }}",
    "tojson-sort-keys": "{{ {'b': 1, 'a': 2} | tojson(sort_keys=true) }}",
}


def needs_addition(name):
    release = "4.45" if name in ("break", "continue", "strftime-now") else "4.43"
    return pytest.mark.requires(f"transformers>={release}", reason=f"it came with {release}")


@pytest.mark.parametrize(
    "construct",
    [
        *(pytest.param(f"{{{{ {text} }}}}", id=name) for name, text in EXPRESSIONS.items()),
        *(pytest.param(text, id=name) for name, text in STATEMENTS.items()),
        *(
            pytest.param(text, id=name, marks=needs_addition(name))
            for name, text in ADDITIONS.items()
        ),
    ],
)
def test_construct(tokenizer, construct):
    template = EACH_MESSAGE.replace("?", construct)
    expected = tokenizer.reference_chats(CHATS, template)
    assert expected["chat"] != RAISES
    assert_same_answers(expected, tokenizer.genai_chats(CHATS, template), Fault.TOKENIZER)


def test_raise_exception(tokenizer):
    refusal = "{% if 'tomorrow' in s %}{{ raise_exception('Not so') }}{% endif %}"
    template = EACH_MESSAGE.replace("?", refusal)
    actual = tokenizer.genai_chats(CHATS, template)["chat"]
    expected = tokenizer.reference_chats(CHATS, template)
    assert_same_answers(expected, {"chat": actual[: len(RAISES)]}, Fault.TOKENIZER)


CALL_FORMATS = {
    "json": "{{ arguments | tojson }}",
    "parameters": "{% for k, v in arguments.items() %}<parameter={{ k }}>{{ v }}{% endfor %}",
    "python": "{% for k, v in arguments.items() %}{{ k }}={{ v }} {% endfor %}",
}


@pytest.mark.requires(
    "transformers>=4.43", "openvino-genai>=2025.4", reason="a message could hold calls from then"
)
@pytest.mark.parametrize("written", CALL_FORMATS.values(), ids=CALL_FORMATS)
def test_tool_call(tokenizer, written):
    each_call = (
        "{% for call in m.tool_calls or [] %}{% set arguments = call.function.arguments %}"
        f"{{{{ call.function.name }}}}{written}{{% endfor %}}"
    )
    template, chats = EACH_MESSAGE.replace("?", each_call), {"chat": chat(QUESTION, CALL)}
    expected = tokenizer.reference_chats(chats, template)
    assert "Zürich" in expected["chat"]
    assert_same_answers(expected, tokenizer.genai_chats(chats, template), Fault.TOKENIZER)
