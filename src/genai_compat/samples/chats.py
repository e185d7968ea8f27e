"""Conversations, as the arguments of GenAI's `apply_chat_template`."""

from typing import Any

Message = dict[str, Any]


def chat(*history: Message, prompted: bool = True, **more: object) -> dict[str, Any]:
    return {"history": list(history), "add_generation_prompt": prompted, **more}


SYSTEM = {"role": "system", "content": "Be brief.\nBe kind."}
QUESTION = {"role": "user", "content": 'Wie "warm" ist es in Köln? {{ not a template }}'}
ANSWER = {"role": "assistant", "content": " 20 °C, it's <mild> & dry\n"}
FOLLOW_UP = {"role": "user", "content": "And tomorrow?"}
THOUGHT = {"role": "assistant", "content": "<think>\nIt is May.\n</think>\n\nMild."}
PICTURE = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "Describe it."}]}

_CITY = {"type": "string", "description": "Its name"}
_DAYS = {"type": "integer", "description": "How far ahead"}
TOOL = {
    "type": "function",
    "function": {
        "name": "get_forecast",
        "description": "Temperature in °C",
        "parameters": {
            "type": "object",
            "properties": {"city": _CITY, "days": _DAYS},
            "required": ["city"],
        },
    },
}
_FUNCTION = {"name": "get_forecast", "arguments": {"city": "Zürich", "days": 2}}
# Mistral's templates insist on an id of nine characters.
_CALL = {"type": "function", "id": "call00001", "function": _FUNCTION}
CALL = {"role": "assistant", "content": "", "tool_calls": [_CALL]}
RESULT = {"role": "tool", "name": "get_forecast", "tool_call_id": "call00001", "content": "Sunny"}
