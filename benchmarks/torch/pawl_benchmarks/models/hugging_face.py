"""A model from the Hugging Face Hub, or from a folder that Transformers saved."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import torch
import transformers
from huggingface_hub import errors
from torch import nn
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
from transformers.pytorch_utils import Conv1D

from pawl_benchmarks.models import seeded, texts
from pawl_benchmarks.models.subject import Request, Subject, Unsupported

LOG_IN = "run `hf auth login` as the user who runs pawl (workers do not inherit HF_TOKEN)"


def refusal(name: str, error: BaseException | None) -> str | None:
    """Why the Hub withheld a model. Transformers wraps each of these in an OSError."""
    if error is None:
        return None
    if isinstance(error, errors.GatedRepoError):
        return f"{name} is gated; ask for access on its page, and {LOG_IN}"
    if isinstance(error, errors.RepositoryNotFoundError):
        return f"the Hub has no model {name}, or it is private; correct the name, or {LOG_IN}"
    if isinstance(error, errors.HfHubHTTPError) and error.response.status_code in (401, 403):
        return f"the Hub refuses access to {name}, which may be gated; {LOG_IN}"
    reason = refusal(name, error.__cause__)
    if reason is None and isinstance(error, errors.LocalEntryNotFoundError):
        return f"{name} is not in the local cache, and the Hub cannot be reached"
    return reason


@contextlib.contextmanager
def fetching(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if reason := refusal(name, error):
            raise Unsupported(reason) from error
        raise
    except ValueError as error:
        if "trust_remote_code" in str(error):
            raise Unsupported(f"{name} needs its own code to be run; load it in a .py file") from error
        raise


def use_linear_layers(model: nn.Module) -> None:
    """GPT-2's Conv1D is a linear layer with its weight transposed, and torchao would pass it over."""
    for name, module in list(model.named_modules()):
        if isinstance(module, Conv1D):
            layer = nn.Linear(module.nx, module.nf, device="meta")
            layer.weight, layer.bias = nn.Parameter(module.weight.t().contiguous()), module.bias
            model.set_submodule(name, layer)


def context_of(config: Any, tokenizer: Any) -> int:
    positions = getattr(config.get_text_config(), "max_position_embeddings", None)
    return int(min(tokenizer.model_max_length, positions or tokenizer.model_max_length))


def batch_of(tokens: torch.Tensor, count: int, context: int) -> torch.Tensor:
    """`count` tokens, in as few equal sequences as fit the context."""
    rows = -(-count // context)
    if count % rows:
        raise Unsupported(
            f"M = {count} tokens do not divide into {rows} sequences of at most {context}, the model's "
            f"context; use {rows * context}"
        )
    return tokens[torch.arange(count) % len(tokens)].view(rows, -1)


def read_tokens(name: str, subject: Subject, request: Request) -> None:
    model, file = subject.module, request.state.text("text")
    with fetching(name):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    text = texts.read_text(file) if file else texts.SAMPLE
    tokens = torch.tensor(tokenizer(text, verbose=False)["input_ids"])
    if len(tokens) < 2:
        raise ValueError(f"{file or name} gives {len(tokens)} tokens; a text needs at least 2")
    context = context_of(model.config, tokenizer)
    subject.kwargs, subject.tokens = {"input_ids": batch_of(tokens, request.m, context)}, request.m
    if model.config.is_encoder_decoder:
        subject.kwargs["decoder_input_ids"] = subject.kwargs["input_ids"]
    if model.can_generate():
        subject.kwargs["use_cache"] = False
    if file:
        subject.perplexity = functools.partial(texts.perplexity, model, tokens, context)


def load(name: str, request: Request) -> Subject:
    transformers.utils.logging.disable_progress_bar()
    with fetching(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if getattr(config, "quantization_config", None):
        raise Unsupported(f"{name} is quantized already; name the model that it was made from")
    architecture = (config.architectures or [""])[0]
    kind = getattr(transformers, architecture, None) or transformers.MODEL_MAPPING[type(config)]
    if request.state.params.get("text") and kind.__name__ not in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.values():
        raise Unsupported(f"{name} does not predict the next token, so it has no perplexity; give no text")
    side = getattr(config, "image_size", 224)
    if kind.main_input_name not in ("input_ids", "pixel_values") or not isinstance(side, int):
        raise Unsupported(f"pawl cannot make the {kind.main_input_name} of {name}; load it in a .py file")
    is_text = kind.main_input_name == "input_ids"
    image = (getattr(config, "num_channels", 3), side, side)

    # The configuration tells its size before any weight is downloaded.
    with torch.device("meta"):
        weights = sum(each.numel() for each in kind(config).parameters())
    per_row = getattr(config.get_text_config(), "vocab_size", 0) if is_text else 64 * side * side
    request.require_memory(weights, 2 * request.m * per_row)
    with fetching(name):
        model = kind.from_pretrained(name, config=config, dtype=request.dtype)
    use_linear_layers(model)

    # As in Transformers' own quantization, the head stays as it is: it is usually the embedding itself.
    head = model.get_output_embeddings()
    subject = Subject(model, (), wants=lambda module, _: module is not head)
    if is_text:
        read_tokens(name, subject, request)
    else:
        subject.kwargs = {"pixel_values": seeded.normal((request.m, *image), request.dtype, 0)}
    return subject
