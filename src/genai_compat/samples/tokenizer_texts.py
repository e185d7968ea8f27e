"""Texts on which tokenizers go wrong. The vocabularies of the tokenizer shapes are made of them."""

TEXTS = {
    "prose": "Don't panic: it's only a test, isn't it? WE'LL see.",
    "spaced-punctuation": "Well , I 'm here . Do n't go ! Is it ' so ' ? We 've won , it 's over",
    "marks": "a--b...c (d)[e] $5+x^2=y_z `q` <r|s> ~#1 «u» —v\\w",
    "one-letter": "a",
    "leading-space": " a test",
    "trailing-space": "a test ",
    "runs-of-spaces": "  two   words  1  ",
    "lines": "one\ntwo\r\n\n\tthree \n four\n",
    "other-spaces": "no\u00a0break thin\u2009space wide\u3000space",
    "digits": "3.14159 and 1,000,000 in x2024y ٣٤ ½",
    "accents": "Ça va? Über naïve señor e\u0301 \u212b",
    "case": "Straße ΟΔΟΣ İs Привет",
    "compatibility": "\ufb01ne \uff21\uff22 x\u00b2 \u2460 \u2026",
    "scripts": "שלום مرحبا नमस्ते ไทย",
    "cjk": "你好\uff0c世界。がんばれ 안녕 a𠀀b",
    "emoji": "ok 👍🏽 👨\u200d👩 ❤\ufe0f",
    "invisible": "zero\u200bwidth soft\u00adhyphen bell\x07s",
    "special-first": "<s>one two",
    "special-between": "one</s>two </s> three</s></s>four",
    "special-last": "one two </s>",
    "repeats": "aaaaaaa ababab !!!!!",
}

UNUSUAL_TEXTS = {
    "empty": "",
    "space": " ",
    "newline": "\n",
    "only-special": "</s>",
    "unknown": "a ☃☃ b☃c ☂",
    "null": "a\x00b",
    "replacement": "a\ufffdb",
    "piece-marks": "a▁b ##c Ġd e</w> <0x41>",
    "long-word": "test" * 30 + " " + "П" * 60,
    "long-text": "only a test, " * 400,
}
"""Each is a case of its own. The snowman and the umbrella are in no vocabulary."""
