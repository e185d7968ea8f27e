"""What both sides of the benchmark compare, for each model and attention backend."""

CASES = {
    "greedy": (["The capital of France is"], {"max_new_tokens": 24}),
    "batch": (["Hi", "Once upon a time there was a king who", "1, 2,"], {"max_new_tokens": 12}),
    "beams": (["My favourite thing is"], {"max_new_tokens": 10, "num_beams": 3}),
    "penalty": (["A cat and a dog met a cow."], {"max_new_tokens": 16, "repetition_penalty": 1.8}),
}
