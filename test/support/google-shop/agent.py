"""The app that Google's server runs. `test/support/shop.ts` is the same app for adk-gen."""

import json
from collections.abc import AsyncGenerator

from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.tools import FunctionTool, ToolContext
from google.genai import types


class InstantModel(BaseLlm):
    """Makes the call that the user's message spells out as JSON, and then echoes its result."""

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        last = (llm_request.contents[-1].parts or [])[-1]
        if last.function_response:
            part = types.Part(text=json.dumps(last.function_response.response, separators=(",", ":")))
        else:
            order = json.loads(last.text or "")
            part = types.Part.from_function_call(name=order["call"], args=order["args"])
        content = types.Content(role="model", parts=[part])
        if stream and part.text:
            yield LlmResponse(content=content, partial=True)
        yield LlmResponse(content=content, finish_reason=types.FinishReason.STOP)


async def add(a: int, b: int, tool_context: ToolContext) -> dict[str, int]:
    """Add two numbers."""
    tool_context.state["total"] = a + b
    return {"total": a + b}


async def refund(order: str, tool_context: ToolContext) -> dict[str, str]:
    """Refund an order."""
    await tool_context.save_artifact("receipt.txt", types.Part(text=f"refunded {order}"))
    return {"refunded": order}


root_agent = LlmAgent(
    name="clerk",
    model=InstantModel(model="instant"),
    instruction="Do as you are told.",
    tools=[add, FunctionTool(refund, require_confirmation=True)],
)
