"""Every vision and speech-recognition type of GenAI or optimum-intel: a recipe, or why none."""

from genai_compat.models.tiny_gemma_vlms import GEMMA3N, GEMMA4, GEMMA4_UNIFIED
from genai_compat.models.tiny_omni import QWEN3_OMNI
from genai_compat.models.tiny_recent_vlms import DEEPSEEK_OCR2, MUSE_GLIMMER, QWEN3_5, QWEN3_5_MOE
from genai_compat.models.tiny_vlms import LLAVA_NEXT_VIDEO, VLMS
from genai_compat.models.tiny_whisper import WHISPER_RANDOM

RECIPES = (
    *VLMS,
    *(LLAVA_NEXT_VIDEO, GEMMA3N, GEMMA4, GEMMA4_UNIFIED, QWEN3_5, QWEN3_5_MOE, QWEN3_OMNI),
    *(MUSE_GLIMMER, DEEPSEEK_OCR2, WHISPER_RANDOM),
)

NOT_IN_GENAI = "GenAI does not run it"
NOT_IN_TRANSFORMERS = "transformers does not have it: it needs remote code, or another package"

_TYPES_BY_REASON = {
    NOT_IN_GENAI: """
        got_ocr2 idefics3 lfm3_omni lfm3_vl llama4 maira2 minicpm_ocr minicpmv4_7 mistral3
        phi4_multimodal smolvlm
        data2vec_audio hubert mctct moonshine sense_voice sew sew_d speech_to_text unispeech
        unispeech_sat wav2vec2 wav2vec2_conformer wavlm
    """,
    NOT_IN_TRANSFORMERS: """
        internvl_chat llava_qwen2 minicpmo minicpmv phi3_v phi4mm qwen3_omni videochat_flash_qwen
        fun_asr
    """,
    "the exporter lists it for EAGLE-3 drafts of vision models": "llama",
    "optimum-intel exports only the qwen-asr package's class, and only with 4.57.6": "qwen3_asr",
}
REASONS = {name: reason for reason, names in _TYPES_BY_REASON.items() for name in names.split()}
"""By model type, spelt with underscores."""
