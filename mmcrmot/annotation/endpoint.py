"""A language model behind an OpenAI-compatible endpoint that the user has named."""

import json
import os
from http.client import HTTPException
from time import sleep
from typing import Any
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from mmcrmot.annotation.paraphrases import MAX_REPLY_TOKENS, TEMPERATURE, Messages
from mmcrmot.errors import InputError

KEY_VARIABLE = "MMCRMOT_API_KEY"
_ATTEMPTS = 5
_MAX_WAIT = 120
_MAX_BYTES = 1 << 20


class _NoRedirects(HTTPRedirectHandler):
    """Sentences and the key go only to the address that was named."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Endpoint:
    """Retries time-outs, lost connections, 429s, server errors and empty replies.

    Args:
        url: the base address, such as http://localhost:8000/v1.
        name: the model, as the server calls it.
        timeout: seconds to wait for each reply.
    """

    def __init__(self, url: str, name: str, timeout: float) -> None:
        if not url.startswith(("http://", "https://")) or "@" in url:
            raise InputError(
                "the endpoint must look like http://localhost:8000/v1, with any key in "
                f"{KEY_VARIABLE}"
            )
        self.url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self.name, self.timeout = name, timeout
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds characters that a key cannot have")

    def fingerprint(self) -> str:
        return f"{self.url} {self.name}"

    def reply(self, messages: Messages, seed: int) -> str:
        problem, wait = "", 0.0
        for attempt in range(_ATTEMPTS):
            sleep(wait)
            problem, wait = "", 2.0**attempt
            try:
                if text := self._ask(messages, seed + 1000 * attempt).strip():
                    return text
            except HTTPError as error:
                with error:
                    problem = f"answered {error.code} {error.reason}"
                    if error.code not in (408, 429) and error.code < 500:
                        raise self._refusal(problem, error.read(200)) from None
                if (asked := error.headers.get("Retry-After", "")).isdecimal():
                    wait = max(wait, min(float(asked), _MAX_WAIT))
            except (OSError, HTTPException) as error:
                problem = f"failed ({getattr(error, 'reason', error)})"
        if problem:
            raise InputError(
                f"{self.url} {problem}, on the last of {_ATTEMPTS} tries; the replies so far are "
                "kept, so run the step again"
            )
        return ""

    def _ask(self, messages: Messages, seed: int) -> str:
        settings = {"max_tokens": MAX_REPLY_TOKENS, "temperature": TEMPERATURE, "seed": seed}
        body = json.dumps({"model": self.name, "messages": messages, "stream": False} | settings)
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        try:
            request = Request(self.url, body.encode(), headers)
            with build_opener(_NoRedirects).open(request, timeout=self.timeout) as response:
                content = response.read(_MAX_BYTES)
        except ValueError as error:
            raise InputError(f"{self.url} is not a valid address: {error}") from None
        if not content.strip():
            return ""
        try:
            choices = json.loads(content)["choices"]
            return (choices[0]["message"]["content"] or "").strip() if choices else ""
        except AttributeError, LookupError, RecursionError, TypeError, ValueError:
            raise self._refusal("did not answer with a chat completion", content) from None

    def _refusal(self, problem: str, content: bytes) -> InputError:
        said = " ".join(content.decode(errors="replace").split())
        said = said.replace(self._key, "<key>") if self._key else said
        return InputError(
            f"{self.url} {problem} ({said[:200]}); check --endpoint, --model and {KEY_VARIABLE}"
        )
