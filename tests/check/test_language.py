"""A language model's answers. Prompts go in as token ids, so the tokenizer is tested apart."""

import pytest

from genai_compat.check.inputs import Conversation
from genai_compat.compare import note
from genai_compat.models.lengths import ANSWER_TOKENS, context_length
from genai_compat.models.settings import BEAMS, SAMPLING
from genai_compat.samples.questions import QUESTIONS
from genai_compat.samples.texts import long_text
from genai_compat.subjects import ChatRequest, TokenRequest

TOKENS = 24
SYSTEM = "You help travellers. Be brief."


def lengths(question):
    return {str(length): length for length in question.lengths}


def prompts(question):
    inputs = question.inputs
    own = [*inputs.prompts, *inputs.conversations]
    return {"yours": own} if own else {"questions": QUESTIONS}


@pytest.fixture
def encode(llm, question, render):
    """As GenAI does, a prompt goes through the chat template if the model has one."""

    def encode(prompt):
        if not question.source.chat_template:
            return llm.tokenizer.faithful_tokens(prompt, add_special_tokens=True)
        alone = isinstance(prompt, str)
        text = render(Conversation([{"role": "user", "content": prompt}]) if alone else prompt)
        if text is None:
            pytest.exit(
                f"The model's chat template refuses {prompt!r:.200}.", pytest.ExitCode.USAGE_ERROR
            )
        return llm.tokenizer.faithful_tokens(text, add_special_tokens=False)

    return encode


@pytest.fixture
def plain(question, settings):
    """Makes a request that tests the arithmetic alone: the settings have tests of their own."""
    dropped, context = (
        sorted(settings.keys() - {"eos_token_id"}),
        context_length(question.source.config),
    )

    def plain(prompt, most):
        room = context - len(prompt) if context else most
        if room < 1:
            words = f"A prompt has {len(prompt):,} tokens, and the model takes {context:,}."
            pytest.exit(words, pytest.ExitCode.USAGE_ERROR)
        return TokenRequest(prompt, min(most, room), dropped, has_score=True)

    return plain


@pytest.mark.tries("answers", "llm")
@pytest.mark.as_used
@pytest.mark.each("group", prompts)
def test_answers(llm, backend, group, encode, plain, compare):
    note(case=f"{len(group)} prompts" if group is QUESTIONS else f"{len(group)} of yours")
    requests = [plain(encode(prompt), TOKENS) for prompt in group]
    compare([(each, llm.genai_from_tokens(each, backend)) for each in requests], TOKENS)


@pytest.mark.tries("prompt lengths", "llm")
@pytest.mark.as_used
@pytest.mark.each("length", lengths)
def test_length(llm, backend, length, plain, compare):
    note(case=str(length.tokens))
    tokens = llm.tokenizer.faithful_tokens(long_text(length.tokens), add_special_tokens=True)
    request = plain(tokens[: length.tokens], ANSWER_TOKENS)
    compare([(request, llm.genai_from_tokens(request, backend))], ANSWER_TOKENS)


@pytest.mark.tries("generate(text) with every default", "llm")
@pytest.mark.requires("openvino-genai>=2025.1", reason="only a chat applied the template before")
def test_defaults(llm, backend, settings, encode, compare, is_exact):
    """A model that samples does so here too, from its best token alone."""
    options = {"top_k": 1} if SAMPLING.intersection(settings) else {}
    dropped = [] if is_exact else sorted(BEAMS.intersection(settings))
    options |= {"num_beams": 1, "num_return_sequences": 1} if dropped else {}
    most = max(TOKENS // 2, settings.get("min_new_tokens", 0))
    # Greedy decoding has one answer to give.
    if "num_beams" not in settings and "num_return_sequences" in settings:
        dropped, options = ["num_return_sequences"], options | {"num_return_sequences": 1}
    requests = {text: TokenRequest(encode(text), most, dropped) for text in QUESTIONS[:2]}
    compare(
        [
            (each, llm.genai_by_default(text, each, backend, **options))
            for text, each in requests.items()
        ],
        most,
    )


@pytest.mark.tries("a chat of two turns", "llm")
@pytest.mark.when(lambda question: question.source.chat_template and question.uncompressed)
def test_chat(llm, backend, render, settings, compare):
    opening = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": QUESTIONS[0]}]
    system = SYSTEM if render(Conversation(opening)) else ""
    most = max(TOKENS // 2, settings.get("min_new_tokens", 0))
    request = ChatRequest(
        *QUESTIONS[:2], system=system, max_new_tokens=most, num_return_sequences=1
    )
    compare([(request, llm.genai_chat(request, backend))], most)
