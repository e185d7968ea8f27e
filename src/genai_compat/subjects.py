"""What a test imports: the requests, and the classes that the fixtures give."""

from genai_compat.pipelines.diffusion.subject import Diffusion, PictureRequest
from genai_compat.pipelines.encoder.subject import Encoder, EncoderRequest
from genai_compat.pipelines.llm.subject import (
    LLM,
    ChatRequest,
    TextRequest,
    TokenRequest,
    tool_call,
    tool_result,
)
from genai_compat.pipelines.speech.subject import SynthesisRequest, Synthesizer
from genai_compat.pipelines.tokenizer.subject import Tokenizer
from genai_compat.pipelines.vlm.subject import VLM, Turn, VisionRequest
from genai_compat.pipelines.whisper.subject import SpeechRequest, Whisper

__all__ = [
    "LLM",
    "VLM",
    "ChatRequest",
    "Diffusion",
    "Encoder",
    "EncoderRequest",
    "PictureRequest",
    "SpeechRequest",
    "SynthesisRequest",
    "Synthesizer",
    "TextRequest",
    "TokenRequest",
    "Tokenizer",
    "Turn",
    "VisionRequest",
    "Whisper",
    "tool_call",
    "tool_result",
]
