"""What a test talks to: one model, as the reference and as GenAI, and the requests it takes."""

from genai_compat.subjects.encoder import Encoder
from genai_compat.subjects.llm import LLM, ChatRequest, TextRequest
from genai_compat.subjects.tokenizer import Tokenizer
from genai_compat.subjects.vlm import VLM, Turn, VisionRequest
from genai_compat.subjects.whisper import SpeechRequest, Whisper

__all__ = [
    "LLM",
    "VLM",
    "ChatRequest",
    "Encoder",
    "SpeechRequest",
    "TextRequest",
    "Tokenizer",
    "Turn",
    "VisionRequest",
    "Whisper",
]
