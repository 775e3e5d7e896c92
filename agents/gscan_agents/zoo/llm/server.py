"""Requests to the server, side by side, with every reply that is final kept on disk."""

import hashlib
import json
import os
import threading
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from gscan_env import GscanError
from gscan_env.chat import Reply, read_reply
from gscan_env.toolkit import atomic_write, progress_bar, require_extra

Messages = Sequence[Mapping[str, Any]]
_OPENAI, _OPENAI_KEY = ("https", "api.openai.com"), "OPENAI_API_KEY"
_FORMAT = {"format": "gscan-env reply", "version": 2}
_PLAIN_HEADERS = (
    "host",
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "user-agent",
)
_SHORTEST_SECRET = 8
"""A shorter key is a placeholder, and may well be a word of a reply."""
_TOKENS = ("prompt_tokens", "completion_tokens")


def text_of(messages: Messages) -> str:
    contents = (message["content"] for message in messages)
    return " ".join(
        c if isinstance(c, str) else " ".join(p.get("text", "") for p in c) for c in contents
    )


def _understood(told: Mapping[str, Any], messages: Messages) -> tuple[Reply, bool]:
    """The reply, and whether its prompt was cut: no tokenizer makes fewer tokens than words."""
    prompt_cut = 0 < (told.get("prompt_tokens") or 0) < len(text_of(messages).split())
    return Reply(told["reply"], told.get("finish_reason"), told.get("refusal")), prompt_cut


class Server:
    def __init__(
        self,
        base_url: str,
        key_variable: str | None,
        fields: Mapping[str, Any],
        seed: int,
        folder: Path,
        retries: int,
        timeout: float,
    ) -> None:
        """`fields` are all that is sent besides the messages."""
        require_extra("llm", "scoring a language model")
        import openai

        address = urlsplit(base_url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise GscanError("base_url must be an address such as http://localhost:8000/v1")
        if address.username or address.password or address.query:
            raise GscanError(
                "base_url goes into the result, so it may hold no key; set key_variable"
            )
        is_openai = (address.scheme, address.netloc.removesuffix(":443")) == _OPENAI
        self._key = os.environ.get(key_variable or _OPENAI_KEY * is_openai, "").strip()
        if key_variable and not self._key:
            raise GscanError(
                "key_variable must name a variable of the environment that holds a key"
            )
        self._url, self._fields, self._seed = base_url.rstrip("/"), dict(fields), seed
        self._folder, self._retries, self._stopping = folder, retries, threading.Event()
        self._heard: dict[Path, dict[str, Any]] = {}
        local = address.hostname in ("localhost", "127.0.0.1", "::1")
        client = openai.DefaultHttpxClient(
            # Over http, a proxy would read the key.
            trust_env=not (local or (self._key and address.scheme == "http")),
            follow_redirects=False,
            event_hooks={"request": [] if is_openai else [self._strip_headers]},
        )
        options: Any = {"max_retries": retries, "timeout": timeout, "http_client": client}
        self._client = openai.OpenAI(base_url=base_url, api_key=self._key or "none", **options)

    def _strip_headers(self, request: Any) -> None:
        """The library adds what the environment holds for OpenAI: ids, and any further headers."""
        for name in set(request.headers) - set(_PLAIN_HEADERS):
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    @property
    def record(self) -> dict[str, Any]:
        """What was sent, which models answered, and the tokens of all replies, kept ones too."""
        heard = self._heard.values()
        usage = {key: sum(each.get(key) or 0 for each in heard) for key in _TOKENS}
        models = sorted({each.get("model") or "unknown" for each in heard})
        return self._fields | {"served_by": models, "usage": usage | {"requests": len(heard)}}

    def _file(self, messages: Messages) -> Path:
        alone = messages[0]["content"] if len(messages) == 1 else messages
        seeds = [self._seed] if self._seed and self._fields.get("temperature") != 0 else []
        asked = json.dumps([self._url, self._fields, alone, *seeds], sort_keys=True)
        return self._folder / f"{hashlib.sha256(asked.encode()).hexdigest()}.json"

    def _without_key(self, text: Any) -> Any:
        secret = isinstance(text, str) and len(self._key) >= _SHORTEST_SECRET
        return text.replace(self._key, "[the key]") if secret else text

    def _gives_way(self, sent: dict[str, Any], complaint: str) -> bool:
        """Reasoning models want the cap under another name, and refuse our temperature of 0."""
        fields = dict(sent)
        if "max_tokens" in fields and "max_completion_tokens" in complaint:
            fields["max_completion_tokens"] = fields.pop("max_tokens")
        elif fields.get("temperature") == 0 and "temperature" in complaint:
            del fields["temperature"]
            warnings.warn("the server refuses a temperature of 0, so it uses its own", stacklevel=1)
        if self._fields == sent:
            self._fields = fields
        return fields != sent

    def _ask(self, messages: Any, waits: int) -> dict[str, Any] | None:
        """None if the fields have changed, and with them the place of a kept reply."""
        import openai

        sent, way_out = self._fields, "Check base_url, model and request"
        try:
            done = self._client.chat.completions.create(
                messages=messages, model=sent["model"], extra_body=sent
            )
            choice = done.choices[0]
            told = {"reply": choice.message.content, "finish_reason": choice.finish_reason}
            told |= {"refusal": choice.message.refusal, "model": done.model}
            if isinstance(parts := told["reply"], list):  # thinking is a part of another type
                told["reply"] = "".join(p["text"] for p in parts if p["type"] == "text")
            told |= {key: getattr(done.usage, key, None) for key in _TOKENS}
            return _FORMAT | {key: self._without_key(value) for key, value in told.items()}
        except openai.APIStatusError as error:
            problem = self._without_key(f"{error.status_code} {error.body or ''}")
            delay = error.response.headers.get("retry-after", "")
            if error.status_code in (400, 422) and self._gives_way(sent, problem):
                return None
            if waits and error.status_code in (429, 503) and delay.isdecimal() and int(delay) > 60:
                warnings.warn(f"the server asks us to wait {delay} seconds", stacklevel=1)
                if not self._stopping.wait(int(delay)):  # the library gives up on so long a wait
                    return self._ask(messages, waits - 1)
            if error.status_code in (401, 403):
                way_out = f"{_OPENAI_KEY} goes to OpenAI alone; name another server's key with "
                way_out += "--set key_variable=NAME"
        except openai.APIError as error:
            problem = self._without_key(str(error))
        except (AttributeError, LookupError, TypeError, ValueError):
            problem = "its answer is no chat completion"
        raise GscanError(
            f"the request to {self._url} failed: {problem[:300]}. {way_out}, and run it again: "
            f"the replies so far are kept in {self._folder}"
        )

    def _is_final(self, told: dict[str, Any], messages: Messages) -> bool:
        """What the server's own limits or filters spoiled may go better next time."""
        cap: Any = self._fields.get("max_completion_tokens") or self._fields.get("max_tokens")
        reply, prompt_cut = _understood(told, messages)
        if reply.finish_reason == "length":
            return bool(cap) and (told.get("completion_tokens") or cap) >= cap and not prompt_cut
        return (
            bool(reply.text) and read_reply(reply) not in ("cut_off", "refused") and not prompt_cut
        )

    def _reply(self, messages: Messages) -> tuple[Reply, bool]:
        path, told = self._file(messages), None
        with suppress(OSError, ValueError, LookupError, TypeError):
            told = kept if self._is_final(kept := json.loads(path.read_bytes()), messages) else None
        if told is None:
            if (told := self._ask(messages, self._retries)) is None:
                return self._reply(messages)
            if self._is_final(told, messages):
                with atomic_write(path) as file:
                    file.write(json.dumps(told).encode())
        self._heard[path] = told
        return _understood(told, messages)

    def replies(self, conversations: Sequence[Messages], workers: int) -> list[tuple[Reply, bool]]:
        """Each one's reply, and whether the server cut its prompt."""
        self._folder.mkdir(parents=True, exist_ok=True)
        if not os.access(
            self._folder, os.W_OK
        ):  # found out first, so that nothing is paid and lost
            raise GscanError(
                f"cannot keep replies in {self._folder}; set replies to another folder"
            )
        pool, keys = ThreadPoolExecutor(workers), [json.dumps(each) for each in conversations]
        self._stopping.clear()
        try:
            distinct = dict(zip(keys, conversations, strict=True))
            futures = {key: pool.submit(self._reply, each) for key, each in distinct.items()}
            with progress_bar("asking the model", len(futures)) as advance:
                for future in as_completed(futures.values()):
                    future.result()
                    advance(1)
            return [futures[key].result() for key in keys]
        finally:
            self._stopping.set()
            pool.shutdown(cancel_futures=True)
