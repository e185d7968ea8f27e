"""Writing a tiny GGUF file whose weights are the same in every cell."""

import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from genai_compat.stages.workers.gguf_reading import describe

if TYPE_CHECKING:
    import gguf
    import numpy as np

# The values of `general.file_type` whose names differ from those of their tensors' type.
_FILE_TYPES = {"F32": "ALL_F32", "Q3_K": "MOSTLY_Q3_K_S", "Q4_K": "MOSTLY_Q4_K_S"}
_FILE_TYPES["Q5_K"] = "MOSTLY_Q5_K_S"
# A matrix of 64 columns has a deviation of 0.3, like those of the other tiny models.
_GAIN = 2.4


def build(output: str, name: str, content: dict[str, Any]) -> None:
    """`content` is as `models.tiny_gguf` makes it. Beside the file go transformers' small files."""
    path = Path(output, name)
    _write(path, content, 0)
    describe(output, str(path))
    if content["tensors_per_part"]:
        _write(path, content, content["tensors_per_part"])


def _write(path: Path, content: dict[str, Any], tensors_per_part: int) -> None:
    metadata = dict(content["metadata"])
    architecture = metadata.pop("general.architecture")
    writer = gguf.GGUFWriter(path, architecture, split_max_tensors=tensors_per_part)
    kind = content["type"]
    writer.add_file_type(gguf.LlamaFileType[_FILE_TYPES.get(kind, f"MOSTLY_{kind}")])
    if "general.alignment" in metadata:
        writer.add_custom_alignment(metadata.pop("general.alignment"))
    adders = {
        bool: writer.add_bool,
        int: writer.add_uint32,
        float: writer.add_float32,
        str: writer.add_string,
        list: writer.add_array,
    }
    for key, value in metadata.items():
        adders[type(value)](key, value)
    for name, (shape, kind) in content["tensors"].items():
        data = _tensor(name, shape, kind, content)
        writer.add_tensor(name, data, raw_dtype=gguf.GGMLQuantizationType[kind])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _tensor(name: str, shape: list[int], kind: str, content: dict[str, Any]) -> Any:
    # RandomState, unlike Generator, promises the same stream in every NumPy.
    random = np.random.RandomState(zlib.crc32(name.encode()))
    if name == "rope_freqs.weight":
        # As in Llama 3.1, the slow frequencies are slowed further.
        return np.linspace(1, 8, shape[0], dtype=np.float32)
    noise = random.standard_normal(shape)
    if len(shape) == 1:
        # With gains all positive, a model whose embeddings are tied repeats its last token.
        gain = noise * 0.1 + np.sign(noise)
        return (gain if name.endswith("weight") else noise * 0.5).astype(np.float32)
    deviation = _GAIN / shape[1] ** 0.5
    if kind in ("Q4_1", "Q4_K", "Q6_K"):
        blocks = _blocks(random, noise.size, kind, deviation, content["has_whole_offsets"])
        return blocks.reshape(shape[0], -1)
    if name in ("token_embd.weight", "output.weight"):
        for token, scale in content["token_scales"]:
            noise[token] *= scale
    if kind.endswith("_K"):
        # The gguf package reads K-quants and cannot write them. These need only be refused.
        size, length = gguf.GGML_QUANT_SIZES[gguf.GGMLQuantizationType[kind]]
        return random.randint(16, 32, (shape[0], shape[1] // size * length), np.uint8)
    return gguf.quantize((noise * deviation).astype(np.float32), gguf.GGMLQuantizationType[kind])


def _blocks(random: Any, weights: int, kind: str, deviation: float, has_whole_offsets: bool) -> Any:
    """Random blocks, field by field. Each scale is exact in f16, in which GenAI keeps it."""
    count = weights // (32 if kind == "Q4_1" else 256)

    def integers(low: int, high: int, columns: int) -> Any:
        return random.randint(low, high, (count, columns)).astype(np.uint8)

    def halves(values: Any) -> Any:
        return values.astype(np.float16).view(np.uint8)

    # The integers of a block, times its scales, have about this deviation.
    spread = {"Q4_1": 5 * 48, "Q4_K": 5 * 48, "Q6_K": 18 * 48}[kind]
    unit = 2.0 ** (round(np.log2(deviation / spread)) - integers(0, 2, 1).astype(int))
    if kind == "Q6_K":
        scales = integers(32, 64, 16).view(np.int8) * random.choice([-1, 1], (count, 16))
        return np.hstack([integers(0, 256, 192), scales.astype(np.uint8), halves(unit)])
    scales = integers(16, 32, 1 if kind == "Q4_1" else 8) * 2
    # A weight is scale * integer - 10 * offset. Whole offsets are 5 or 10 steps of the scale.
    offsets = scales // integers(1, 3, scales.shape[1])
    if not has_whole_offsets:
        offsets = (scales * random.uniform(0.6, 0.9, scales.shape)).astype(np.uint8)
    if kind == "Q4_1":
        return np.hstack(
            [halves(unit * scales), halves(-10 * unit * offsets), integers(0, 256, 16)]
        )
    # Sixteen numbers of 6 bits: the top bits of the last eight sit above the first eight.
    packed = [each[:, :4] | each[:, 4:] >> 4 << 6 for each in (scales, offsets)]
    packed.append(scales[:, 4:] & 15 | offsets[:, 4:] << 4)
    return np.hstack([halves(unit), halves(10 * unit), *packed, integers(0, 256, 128)])
