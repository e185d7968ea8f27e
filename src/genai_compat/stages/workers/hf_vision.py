"""Reference conversations about images and videos."""

from typing import Any

import torch
from PIL import Image

from .hf_adapter import load
from .hf_text import generate

# What GenAI assumes of bare frames. transformers assumes 2 before 5.0, and 24 from then on.
_FRAMES_PER_SECOND = 2


def chat(source: dict[str, Any], turns: list[dict[str, Any]], options: dict[str, Any]) -> list[Any]:
    checkpoint, model = load(source)
    processor, tokenizer = checkpoint.processor, checkpoint.tokenizer
    template = getattr(processor, "chat_template", None)
    messages: list[dict[str, Any]] = []
    media: dict[str, list[Any]] = {"images": [], "videos": []}
    rows = []
    for turn in turns:
        media["images"] += map(Image.fromarray, turn["images"])
        media["videos"] += turn["videos"]
        slots = [{"type": "video"}] * len(turn["videos"]) + [{"type": "image"}] * len(
            turn["images"]
        )
        messages.append({"role": "user", "content": [*slots, _text(turn["text"])]})
        prompt = tokenizer.apply_chat_template(
            messages, chat_template=template, add_generation_prompt=True, tokenize=False
        )
        # The template has placed the special tokens; the processor would add a second BOS.
        if tokenizer.bos_token and tokenizer("")["input_ids"][:1] == [tokenizer.bos_token_id]:
            prompt = prompt.removeprefix(tokenizer.bos_token)
        given = {name: items for name, items in media.items() if items}
        inputs = processor(text=[prompt], **given, return_tensors="pt")
        if "second_per_grid_ts" in inputs:
            seconds = processor.image_processor.temporal_patch_size / _FRAMES_PER_SECOND
            inputs["second_per_grid_ts"] = torch.full([len(media["videos"])], seconds)
        rows += generate(model, tokenizer, inputs, options)
        messages.append({"role": "assistant", "content": [_text(rows[-1]["text"])]})
    return rows


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}
