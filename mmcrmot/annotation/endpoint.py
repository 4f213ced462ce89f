"""A language model behind an OpenAI-compatible endpoint that the user has named."""

import json
import os
import re
from http.client import HTTPException
from ipaddress import ip_address
from time import sleep
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from mmcrmot.annotation.paraphrases import MAX_REPLY_TOKENS, TEMPERATURE, Messages
from mmcrmot.errors import InputError

KEY_VARIABLE = "MMCRMOT_API_KEY"
_ATTEMPTS = 5
_MAX_WAIT = 120
_MAX_BYTES = 1 << 20
_THINKING_TOKENS = 4096  # room for a model that reasons before it answers
_KEY_PIECE = 8  # so many of the key's characters in a row are an echo of it
_LOCAL_DOMAINS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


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
        self._max_tokens = MAX_REPLY_TOKENS
        self._refused: set[str] = set()

    def fingerprint(self) -> str:
        return f"{self.url} {self.name}"

    def reply(self, messages: Messages, seed: int) -> str:
        problem, wait = "", 0.0
        for attempt in range(_ATTEMPTS):
            sleep(wait)
            problem, wait = "", 2.0**attempt
            try:
                if text := self._ask(messages, seed + 1000 * attempt).strip():
                    return self._without_key(text) if len(self._key) >= _KEY_PIECE else text
            except HTTPError as error:
                with error:
                    problem = f"answered {error.code} {error.reason}"
                if (asked := error.headers.get("Retry-After", "")).isdecimal():
                    wait = max(wait, min(float(asked), _MAX_WAIT))
            except (OSError, HTTPException) as error:
                problem = f"failed ({getattr(error, 'reason', error)})"
        if problem:
            raise InputError(
                f"{self.url} {self._without_key(problem)}, on the last of {_ATTEMPTS} tries; the "
                "replies so far are kept, so run the step again"
            )
        return ""

    def _ask(self, messages: Messages, seed: int) -> str:
        """Adapts the settings to the server, and keeps them for later requests."""
        settings = {"max_tokens": self._max_tokens, "temperature": TEMPERATURE, "seed": seed}
        settings = {name: value for name, value in settings.items() if name not in self._refused}
        try:
            content = self._post({"model": self.name, "messages": messages} | settings)
        except HTTPError as error:
            if error.code in (408, 429) or error.code >= 500:
                raise
            with error:
                content = error.read(_MAX_BYTES)
            if error.code not in (400, 422) or not settings:
                raise self._refusal(f"answered {error.code} {error.reason}", content) from None
            self._refused |= {name for name in settings if name.encode() in content} or {*settings}
            return self._ask(messages, seed)
        text, was_cut = self._read_choice(content)
        if was_cut and "max_tokens" in settings and self._max_tokens < _THINKING_TOKENS:
            self._max_tokens = _THINKING_TOKENS
            return self._ask(messages, seed)
        return text

    def _post(self, fields: dict[str, Any]) -> bytes:
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        try:
            request = Request(self.url, json.dumps(fields | {"stream": False}).encode(), headers)
            # A proxy reads all of a request that is not encrypted.
            exposes_key = self._key and request.type == "http"
            direct = exposes_key or _is_local(urlsplit(self.url).hostname or "")
            opener = build_opener(_NoRedirects, ProxyHandler({} if direct else None))
            with opener.open(request, timeout=self.timeout) as response:
                return response.read(_MAX_BYTES)
        except ValueError as error:
            raise InputError(f"{self.url} is not a valid address: {error}") from None

    def _read_choice(self, content: bytes) -> tuple[str, bool]:
        """The reply, and whether `max_tokens` ended it."""
        try:
            if not content.strip() or not (choices := json.loads(content)["choices"]):
                return "", False
            text = choices[0]["message"].get("content") or ""
            if isinstance(text, list):  # the answer's parts, beside parts of reasoning
                text = "".join(part["text"] for part in text if part["type"] == "text")
            return text.strip(), choices[0].get("finish_reason") == "length"
        except AttributeError, LookupError, RecursionError, TypeError, ValueError:
            raise self._refusal("did not answer with a chat completion", content) from None

    def _refusal(self, problem: str, content: bytes) -> InputError:
        said = " ".join(self._without_key(content.decode(errors="replace")).split())
        return InputError(
            f"{self.url} {self._without_key(problem)} ({said[:200]}); check --endpoint, --model "
            f"and {KEY_VARIABLE}"
        )

    def _without_key(self, text: str) -> str:
        """An echo of the key may be cut or escaped, so any word with a piece of it goes."""
        if not self._key:
            return text
        starts = range(max(len(self._key) - _KEY_PIECE, 0) + 1)
        piece = re.compile("|".join(re.escape(self._key[at : at + _KEY_PIECE]) for at in starts))
        words = re.split(r"""([\s"',]+)""", text.replace(self._key, "<key>"))
        return "".join("<key>" if piece.search(word) else word for word in words)


def _is_local(host: str) -> bool:
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_DOMAINS)
