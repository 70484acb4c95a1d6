"""Do a job with stock tools: python with_transformers.py JOB MODEL input.json

The input is what judgeflow gave the same model. The result goes to peer.json.
"""

import json
import sys
import time
from pathlib import Path

import torch
import transformers

job, model, data = sys.argv[1], sys.argv[2], json.loads(Path(sys.argv[3]).read_text())
STOCK = {"use_kernels": False}  # or transformers looks for kernels on the network


def onnx():
    import onnxruntime

    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    if not Path("model.onnx").exists():  # exported by an untimed first call
        network = transformers.AutoModelForSequenceClassification.from_pretrained(
            model, dtype=torch.float32, **STOCK
        )
        example = dict(tokenizer(["One", "Two more"], padding=True, return_tensors="pt"))
        axes = {name: {0: "batch", 1: "tokens"} for name in example}
        torch.onnx.export(
            network,
            (),
            "model.onnx",
            kwargs=example,
            input_names=list(example),
            dynamic_axes=axes,
            dynamo=False,
        )
        return None
    session, logits = onnxruntime.InferenceSession("model.onnx"), []
    order = sorted(range(len(data)), key=lambda at: len(data[at]))
    texts = [data[at] for at in order]
    for start in range(0, len(texts), 32):
        batch = tokenizer(
            texts[start : start + 32],
            padding=True,
            truncation=True,
            max_length=128,
            return_tensors="np",
        )
        logits += session.run(None, dict(batch))[0].tolist()
    return torch.tensor(logits).softmax(-1)[torch.tensor(order).argsort()].tolist()


def train():
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    rows, dev = (
        [
            dict(tokenizer(text, truncation=True, max_length=128), label=label)
            for text, label in part
        ]
        for part in (data["train"], data["dev"])
    )
    transformers.set_seed(42)
    trainer = transformers.Trainer(
        transformers.AutoModelForSequenceClassification.from_pretrained(
            model, num_labels=3, **STOCK
        ),
        transformers.TrainingArguments(
            "trainer",
            gradient_accumulation_steps=4,
            num_train_epochs=data["epochs"],
            save_strategy="no",
        ),
        train_dataset=rows,
        processing_class=tokenizer,
    )
    started = time.perf_counter()
    trainer.train()
    seconds = time.perf_counter() - started
    logits = torch.tensor(trainer.predict(dev).predictions)
    return {"seconds": seconds, "dev": logits.softmax(-1).tolist()}


def generate():
    from peft import AutoPeftModelForCausalLM

    network = AutoPeftModelForCausalLM.from_pretrained(
        model, dtype=data["dtype"], **STOCK
    ).merge_and_unload()
    tokenizer = transformers.AutoTokenizer.from_pretrained(network.name_or_path)
    writer = transformers.pipeline("text-generation", network, tokenizer=tokenizer)
    options = {"do_sample": True, "num_return_sequences": 4, "max_new_tokens": 80}
    options["use_cache"] = True  # which this base's config turns off
    template = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
    prompts = [(tokenizer.apply_chat_template(chat, **template), t) for chat, t in data["requests"]]
    return [len(writer(prompt, temperature=t, **options)) for prompt, t in prompts]


def topics():
    from bertopic import BERTopic

    return len(set(BERTopic(embedding_model=model).fit_transform(data)[0]))


jobs = {"topics": topics, "onnx": onnx, "train": train, "generate": generate}
Path("peer.json").write_text(json.dumps(jobs[job]()))
