"""Load a model by name or path, on the best device and at the precision that it is fast at."""

import ctypes
import gc
import logging
import os
import platform
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from judgeflow.errors import UserError

QUIET = {"disable": True}
# On a CPU torch keeps a kernel of about a megabyte for each of the last 1,024 shapes, twice over.
# A batch needs a dozen, and the next batch has other shapes.
for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(variable, "32")


@cache
def device() -> torch.device:
    if torch.cuda.is_available() and _runs_on("cuda"):
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def _runs_on(name: str) -> bool:
    """A GPU that is too old for this build of torch is "available" until it is given work."""
    with suppress(RuntimeError, AssertionError), warnings.catch_warnings(action="ignore"):
        return bool((torch.ones(1, device=name) + 1).item())
    return False


def precision() -> torch.dtype:
    """bf16 only where the hardware has it: emulated, it is far slower than the alternative."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    flags = torch.cpu.get_capabilities() if device().type == "cpu" else {}
    return torch.bfloat16 if flags.get("avx512_bf16") or flags.get("amx_bf16") else torch.float32


def autocast() -> torch.autocast:
    half = precision() != torch.float32
    return torch.autocast(device().type, precision() if half else None, enabled=half)


def describe_device() -> str:
    return f"{device().type}, {str(precision()).removeprefix('torch.')}"


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA has a class for it."""
    told = re.search(r"out of memory|(can't|cannot) allocate memory", str(error), re.IGNORECASE)
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or bool(told)


def release_memory() -> None:
    gc.collect()
    if device().type != "cpu":
        torch.accelerator.empty_cache()
    if platform.libc_ver()[0] == "glibc":  # which keeps what is freed in the middle of its heap
        ctypes.CDLL(None).malloc_trim(0)


def import_bitsandbytes() -> None:
    """Before another library does. If it finds `kernels`, importing it runs code from the hub."""
    if "bitsandbytes" in sys.modules or not find_spec("bitsandbytes"):
        return
    logging.getLogger("bitsandbytes").setLevel(logging.ERROR)  # it would miss that code aloud
    kernels = sys.modules.get("kernels")
    sys.modules["kernels"] = None  # type: ignore[assignment]
    try:
        import_module("bitsandbytes")
    finally:
        del sys.modules["kernels"]
        if kernels:
            sys.modules["kernels"] = kernels


@contextmanager
def loading(name: str | Path) -> Iterator[None]:
    """Quietly, and with failures that say what to do next."""
    transformers.logging.set_verbosity_error()
    # Bars for loading and saving would garble ours. Bars for downloads stay.
    transformers.logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | QUIET))
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise unavailable(str(name), error) from error


def load(kind: str, name: str | Path, **options: Any) -> Any:
    """`transformers.<kind>.from_pretrained`."""
    if "Model" in kind:
        options["use_kernels"] = False  # or transformers fetches and runs code from the hub
    with loading(name):
        return getattr(transformers, kind).from_pretrained(
            str(name), trust_remote_code=False, **options
        )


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
