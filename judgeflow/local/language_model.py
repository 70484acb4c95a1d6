"""A chat model with its tokenizer."""

import re
from datetime import date
from typing import Any, Self

import torch

from judgeflow.errors import UserError, require
from judgeflow.local import hub, int8
from judgeflow.local.tree import is_exact_for
from judgeflow.local.weights import Weights
from judgeflow.local.widening import widen

LONGEST_PROMPT = 4096  # tokens; attention over a tree grows with its square
# Some chat templates print today's date, which would change every answer overnight.
DATE = re.compile(r"""strftime_now\(["']([^"']*)["']\)""")
TODAY = date(2027, 1, 1)


class LanguageModel:
    def __init__(self, weights: Weights, dtype: torch.dtype | None = None) -> None:
        """The base model alone, without its adapter."""
        hub.import_bitsandbytes()
        options: dict[str, Any] = {"dtype": dtype or hub.precision()}
        if weights.four_bit:
            require("bitsandbytes", "qlora", "a 4-bit model")
            from transformers import BitsAndBytesConfig

            options["quantization_config"] = BitsAndBytesConfig(
                load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=hub.precision()
            )
        base, revision = weights.base, weights.revision
        self.model = hub.load(
            "AutoModelForCausalLM", base, revision=revision, device_map=hub.device().type, **options
        )
        self.tokenizer = hub.load("AutoTokenizer", base, revision=revision)
        if not self.tokenizer.chat_template:
            raise UserError(f"{base} has no chat template; choose an instruction-tuned model")
        ends = self.model.generation_config.eos_token_id
        self.ends = {self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        positions = getattr(self.model.config, "max_position_embeddings", LONGEST_PROMPT)
        self.longest_prompt = min(LONGEST_PROMPT, positions)

    @classmethod
    def for_inference(cls, weights: Weights) -> Self:
        hub.release_memory()  # a detector's
        config = hub.load("AutoConfig", weights.base, revision=weights.revision)
        narrow = hub.precision() == torch.float32 or int8.is_available()
        narrow &= config.dtype == torch.bfloat16 and is_exact_for(config) and not weights.four_bit
        loaded = cls(weights, torch.bfloat16 if narrow else None)
        if narrow:
            widen(loaded.model)
        if weights.adapter:
            from peft import PeftModel

            # Not merged: that takes longer than a short run, and rounds small changes away.
            loaded.model = PeftModel.from_pretrained(
                loaded.model, str(weights.adapter), autocast_adapter_dtype=narrow
            )
        loaded.model.eval()
        if narrow and int8.is_available():  # writing waits on memory, so this beats bf16 too
            int8.convert(loaded.model, loaded._read)
        return loaded

    def _read(self, text: str) -> None:
        tokens = self.prompt_tokens([{"role": "user", "content": text}])
        tokens += self.answer_tokens(text.rpartition(". ")[2])
        self.model(input_ids=torch.tensor([tokens]), use_cache=False)

    def prompt_tokens(self, messages: list[dict[str, str]]) -> list[int]:
        template = self.tokenizer.get_chat_template()
        chat = self.tokenizer.apply_chat_template(
            messages,
            chat_template=DATE.sub(lambda call: repr(TODAY.strftime(call[1])), template),
            add_generation_prompt=True,
            enable_thinking=False,
        )
        tokens = list(chat["input_ids"])
        if self.tokenizer.decode(tokens[-10:]).rstrip().endswith("<think>"):  # it has no switch
            tokens += self.tokenizer.encode("\n</think>\n\n", add_special_tokens=False)
        return tokens

    def answer_tokens(self, text: str) -> list[int]:
        tokens = self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        return [*tokens, self.tokenizer.eos_token_id]
