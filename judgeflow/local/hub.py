"""Load a model by name or path, on the best device and at the precision that it is fast at."""

import logging
import os
import re
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from judgeflow.errors import UserError

QUIET = {"disable": True}
# peft imports it, and on import it complains of an optional kernel that we never use.
logging.getLogger("bitsandbytes").setLevel(logging.ERROR)
# On a CPU torch keeps a kernel of about a megabyte for each of the last 1,024 shapes, twice over.
# A batch needs a dozen, and the next batch has other shapes.
for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(variable, "32")


def device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def precision() -> torch.dtype:
    """bf16 only where the hardware has it: emulated, it is far slower than fp32."""
    match device().type:
        case "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        case "cpu":
            flags = torch.cpu.get_capabilities()
            native = bool(flags.get("avx512_bf16") or flags.get("amx_bf16"))
        case _:
            native = False
    return torch.bfloat16 if native else torch.float32


def autocast() -> torch.autocast:
    return torch.autocast(device().type, torch.bfloat16, enabled=precision() == torch.bfloat16)


def describe_device() -> str:
    return f"{device().type}, {str(precision()).removeprefix('torch.')}"


def load(kind: str, name: str | Path, **options: Any) -> Any:
    """`transformers.<kind>.from_pretrained`, with failures that say what to do next."""
    if "Model" in kind:
        options["use_kernels"] = False  # or transformers fetches and runs code from the hub
    transformers.logging.set_verbosity_error()
    # Bars for loading and saving would garble ours. Bars for downloads stay.
    transformers.logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | QUIET))
    try:
        return getattr(transformers, kind).from_pretrained(
            str(name), trust_remote_code=False, **options
        )
    except (OSError, ValueError, SafetensorError) as error:
        raise unavailable(str(name), error) from error


def unavailable(name: str, error: Exception) -> UserError:
    cause = str(error).strip().splitlines()[0][:200]
    if Path(name).is_dir():
        return UserError(f"Cannot load the model in {name}: {cause}")
    if re.search(r"gated|\b401\b", str(error)) or name.startswith("meta-llama/"):
        return UserError(
            f"Cannot download {name}, which is gated: ask for access at"
            f" https://huggingface.co/{name} and run `hf auth login`, or name a local folder"
        )
    return UserError(
        f"Cannot load the model {name}: it is no folder here, and did not download from"
        " huggingface.co. Check the name and the connection, or name a local folder"
    )
