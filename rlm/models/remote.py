"""Any model that litellm can reach."""

import os

from rlm.models.protocol import Reply, Request


class RemoteModel:
    def __init__(self, name: str, api_base: str | None, window: int) -> None:
        self.name, self.api_base, self._window = name, api_base, window

    def complete(self, request: Request) -> Reply:
        os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION")
        import litellm

        response = litellm.completion(
            model=self.name if "/" in self.name or not self.api_base else f"openai/{self.name}",
            messages=request.messages,
            max_tokens=request.max_tokens,
            api_base=self.api_base,
            api_key="none" if self.api_base else None,
            max_retries=0,
        )
        choice, usage = response.choices[0], response.usage
        cut = choice.finish_reason == "length"
        return Reply(
            choice.message.content or "",
            "length" if cut else "stop",
            usage.prompt_tokens,
            usage.completion_tokens,
        )
