"""The text that a language model reads, and its perplexity on it."""

import codecs
import math

import torch
from torch import nn
from torch.nn import functional

from pawl_benchmarks.models.user_files import existing_file

# Read where no text is given. Random tokens would give activations that no real use does.
SAMPLE = (
    "The ferry left the harbour a little after six, and the town was soon a row of lights behind it. "
    "Most of the passengers went inside to look for coffee. A few stayed on deck, where an old engineer "
    "was explaining to two children why a ship made of steel does not sink. They did not believe him."
)
# Longer windows would only make the logits, which are tokens by vocabulary, too large to hold.
LONGEST_WINDOW = 1024


def read_text(name: str) -> str:
    """The same text, whatever the editor did about byte order marks and the ends of lines."""
    data = existing_file(name).read_bytes()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{name} is not UTF-8 at byte {error.start}; save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


@torch.no_grad()  # type: ignore[misc]
def perplexity(model: nn.Module, tokens: torch.Tensor, context: int) -> float:
    """Of every token but the first, each predicted once, from those before it in its window."""
    window, total = min(context, LONGEST_WINDOW), 0.0
    tokens = tokens.to(model.device)
    for given, following in zip(tokens[:-1].split(window), tokens[1:].split(window), strict=True):
        logits = model(input_ids=given[None], use_cache=False).logits[0]
        total += float(functional.cross_entropy(logits.float(), following, reduction="sum"))
    return math.exp(total / (len(tokens) - 1))
