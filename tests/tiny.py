"""Tiny random models, laid out as the real repositories are."""

import string

WORDS = "news today because so funny that the low vaccine border people new rule town".split()


def bertweet(folder):
    """No tokenizer_config.json, pickled weights, and a count after each merge."""
    import torch
    from transformers import RobertaConfig, RobertaForMaskedLM

    folder.mkdir()
    merges = {
        f"{word[:i]} {word[i]}{'</w>' if i == len(word) - 1 else ''} 9": None
        for word in WORDS
        for i in range(1, len(word))
    }
    pieces = [*WORDS, *string.ascii_letters, *(f"{c}@@" for c in string.ascii_letters)]
    (folder / "bpe.codes").write_text("".join(f"{merge}\n" for merge in merges))
    (folder / "vocab.txt").write_text("".join(f"{piece} 1\n" for piece in pieces))
    config = RobertaConfig(
        vocab_size=len(pieces) + 5,
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=3,
        num_attention_heads=2,
        max_position_embeddings=130,
        type_vocab_size=1,
    )
    config.save_pretrained(folder)
    torch.manual_seed(0)
    torch.save(RobertaForMaskedLM(config).state_dict(), folder / "pytorch_model.bin")
    return folder


def llama(folder):
    import torch
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    from tests.helpers import ROOT

    text = [path.read_text() for path in sorted((ROOT / "prompts").iterdir())]
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=900,
        special_tokens=["<|end|>", "<|start|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([*text, "People should follow the new rule. " * 9], trainer)
    template = (
        "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
        "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
    )
    PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<|end|>", chat_template=template
    ).save_pretrained(folder)
    config = LlamaConfig(
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        initializer_range=0.2,
        eos_token_id=0,
    )
    torch.manual_seed(0)
    LlamaForCausalLM(config).save_pretrained(folder)
    return folder


def causal(family, vocabulary, **options):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2}
    ids = {"pad_token_id": None, "bos_token_id": None, "eos_token_id": 0}
    config = AutoConfig.for_model(
        family, vocab_size=vocabulary, initializer_range=0.3, **sizes, **heads, **ids, **options
    )
    torch.manual_seed(0)
    return AutoModelForCausalLM.from_config(config, dtype=torch.float32).eval()
