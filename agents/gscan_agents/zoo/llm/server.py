"""Requests to the server, side by side, with every reply kept on disk."""

import hashlib
import json
import os
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from gscan_env import GscanError
from gscan_env.toolkit import atomic_write, progress_bar, require_extra

KEY_VARIABLE = "OPENAI_API_KEY"
_FORMAT = {"format": "gscan-env reply", "version": 1}


class Server:
    def __init__(
        self, base_url: str, request: Mapping[str, Any], folder: Path, retries: int, timeout: float
    ) -> None:
        """`request` is all that is sent besides the prompt."""
        require_extra("llm", "scoring a language model")
        import openai

        address = urlsplit(base_url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise GscanError("base_url must be an address such as http://localhost:8000/v1")
        if address.username or address.password or address.query:
            raise GscanError(
                f"base_url is written into the result, so it may hold no key; set {KEY_VARIABLE}"
            )
        self._url, self._request, self._folder = base_url.rstrip("/"), request, folder
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        self._client = openai.OpenAI(
            base_url=base_url, api_key=self._key or "none", max_retries=retries, timeout=timeout
        )

    def _file(self, prompt: str) -> Path:
        asked = json.dumps([self._url, self._request, prompt], sort_keys=True)
        return self._folder / f"{hashlib.sha256(asked.encode()).hexdigest()}.json"

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[the key]") if self._key else text

    def _ask(self, prompt: str) -> str:
        import openai

        try:
            messages: Any = [{"role": "user", "content": prompt}]
            completion = self._client.chat.completions.create(messages=messages, **self._request)
            return self._without_key(str(completion.choices[0].message.content or ""))
        except openai.APIError as error:
            problem = self._without_key(str(error))[:300]
        except (AttributeError, LookupError, TypeError, ValueError):
            problem = "its answer is no chat completion"
        raise GscanError(
            f"the request to {self._url} failed: {problem}. Check base_url, model and "
            f"{KEY_VARIABLE}, and run it again: the replies so far are kept in {self._folder}"
        )

    def _reply(self, prompt: str) -> str:
        path = self._file(prompt)
        with suppress(OSError, ValueError, KeyError, TypeError):
            return str(json.loads(path.read_bytes())["reply"])
        with atomic_write(path) as file:  # opened first, so that no reply is paid for and lost
            reply = self._ask(prompt)
            file.write(json.dumps(_FORMAT | {"reply": reply}).encode())
        return reply

    def replies(self, prompts: Collection[str], workers: int) -> dict[str, str]:
        pool = ThreadPoolExecutor(workers)
        try:
            futures = {
                prompt: pool.submit(self._reply, prompt) for prompt in dict.fromkeys(prompts)
            }
            with progress_bar("asking the model", len(futures)) as advance:
                for future in as_completed(futures.values()):
                    future.result()
                    advance(1)
            return {prompt: future.result() for prompt, future in futures.items()}
        finally:
            pool.shutdown(cancel_futures=True)
