"""A transformers language model on this machine."""

from functools import cached_property
from typing import Any

import torch

from mmcrmot.annotation.paraphrases import MAX_REPLY_TOKENS, TEMPERATURE, Messages
from mmcrmot.models import hub
from mmcrmot.models.runtime.memory import reporting_full_memory

# For models with no chat template. FLAN-T5 follows bare examples best.
_TURNS = {"system": "", "user": "Q: {}\nA:", "assistant": " {}\n\n"}


class LocalLanguageModel:
    """A chat model, or an encoder-decoder such as FLAN-T5. It loads when first asked."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.name, self.device = name, device

    def fingerprint(self) -> str:
        return hub.model_fingerprint(self.name)

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        from transformers import (
            AutoConfig,
            AutoModelForCausalLM,
            AutoModelForSeq2SeqLM,
            AutoTokenizer,
        )

        two_sided = hub.load_pretrained(AutoConfig, self.name).is_encoder_decoder
        kind = AutoModelForSeq2SeqLM if two_sided else AutoModelForCausalLM
        # Half precision is slow on most CPUs.
        dtype = torch.float32 if self.device.type == "cpu" else "auto"
        network = hub.load_network(kind, self.name, dtype=dtype).to(self.device)
        return hub.load_pretrained(AutoTokenizer, self.name), network

    @reporting_full_memory()
    def reply(self, messages: Messages, seed: int) -> str:
        tokenizer, network = self._parts
        if tokenizer.chat_template:
            prompt = tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, enable_thinking=False, return_tensors="pt"
            )
        else:
            text = "".join(_TURNS[turn["role"]].format(turn["content"]) for turn in messages)
            prompt = tokenizer(text, return_tensors="pt", return_token_type_ids=False)
        with torch.random.fork_rng(), hub.quiet_transformers():
            torch.manual_seed(seed)
            tokens = network.generate(
                **prompt.to(self.device),
                do_sample=True,
                temperature=TEMPERATURE,
                max_new_tokens=MAX_REPLY_TOKENS,
            )[0]
        start = 0 if network.config.is_encoder_decoder else prompt["input_ids"].shape[1]
        return tokenizer.decode(tokens[start:], skip_special_tokens=True)
