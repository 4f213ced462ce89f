"""A language model behind an OpenAI-compatible endpoint that the user has named."""

import json
import os
import re
from collections.abc import Callable
from ipaddress import ip_address
from time import sleep

import httpx2
import openai

from mmcrmot.annotation.paraphrases import MAX_REPLY_TOKENS, TEMPERATURE, Messages
from mmcrmot.errors import InputError

KEY_VARIABLE = "MMCRMOT_API_KEY"
_ATTEMPTS = 5
_MAX_WAIT = 120
_MAX_BYTES = 1 << 20
_THINKING_TOKENS = 4096  # room for a model that reasons before it answers
_KEY_PIECE = 8  # so many of the key's characters in a row are an echo of it
_SENT_HEADERS = (
    *("host", "accept", "content-type", "content-length", "user-agent"),
    "x-stainless-raw-response",  # the client reads this back from its request
)
_LOCAL_DOMAINS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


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
        base = url.rstrip("/").removesuffix("/chat/completions")
        self.url, self.name = f"{base}/chat/completions", name
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds characters that a key cannot have")
        self._max_tokens = MAX_REPLY_TOKENS
        self._refused: set[str] = set()
        try:
            self._client = self._connect(httpx2.URL(base), timeout)
        except (httpx2.InvalidURL, ImportError, ValueError) as error:  # or an unusable proxy
            raise InputError(f"{self.url} cannot be reached: {error}") from None

    def _connect(self, base: httpx2.URL, timeout: float) -> openai.OpenAI:
        # A proxy reads all of a request that is not encrypted.
        direct = _is_local(base.host) or (self._key and base.scheme == "http")
        connections = httpx2.Client(
            transport=httpx2.HTTPTransport() if direct else None,
            follow_redirects=False,  # sentences and the key go only to the address that was named
            event_hooks={"request": [self._set_headers]},
        )
        # `reply` retries, since an empty reply counts as a try too.
        return openai.OpenAI(
            base_url=base, api_key="unused", timeout=timeout, max_retries=0, http_client=connections
        )

    def _set_headers(self, request: httpx2.Request) -> None:
        """The client adds the user's OPENAI_* variables, which are no business of this server."""
        for name in set(request.headers) - set(_SENT_HEADERS):
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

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
            except openai.APIStatusError as error:
                problem = _status(error)
                if (asked := error.response.headers.get("Retry-After", "")).isdecimal():
                    wait = max(wait, min(float(asked), _MAX_WAIT))
            except (openai.APIConnectionError, httpx2.RequestError) as error:
                problem = f"failed ({error.__cause__ or error})"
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
        create: Callable = self._client.chat.completions.with_streaming_response.create
        try:
            with create(model=self.name, messages=messages, stream=False, **settings) as response:
                content = next(response.iter_bytes(_MAX_BYTES), b"")
        except openai.APIStatusError as error:
            if error.status_code in (408, 429) or error.status_code >= 500:
                raise
            content = error.response.content[:_MAX_BYTES]
            if error.status_code not in (400, 422) or not settings:
                raise self._refusal(_status(error), content) from None
            self._refused |= {name for name in settings if name.encode() in content} or {*settings}
            return self._ask(messages, seed)
        text, was_cut = self._read_choice(content)
        if was_cut and "max_tokens" in settings and self._max_tokens < _THINKING_TOKENS:
            self._max_tokens = _THINKING_TOKENS
            return self._ask(messages, seed)
        return text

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


def _status(error: openai.APIStatusError) -> str:
    return f"answered {error.status_code} {error.response.reason_phrase}"


def _is_local(host: str) -> bool:
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_DOMAINS)
