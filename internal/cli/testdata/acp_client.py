"""Drives `twa acp` as an editor would, through PyPI's agent-client-protocol, and prints all that it is told.

Usage: acp_client.py WORKSPACE IMAGE_IN_BASE64 TWA
"""

import asyncio
import os
import sys
from typing import Any

import acp
from acp import schema


def show(label: str, model: Any) -> None:
    print(label, model.model_dump_json(by_alias=True, exclude_none=True), flush=True)


def text(words: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(type="text", text=words)


class Editor:
    def __init__(self) -> None:
        self.answers = ["allow_once", "reject_once", "allow_always"]
        self.stalled = asyncio.Event()
        self.offered = asyncio.Event()

    async def request_permission(
        self, options: list[Any], tool_call: Any, **_: Any
    ) -> Any:
        show("permission", tool_call)
        kind = self.answers.pop(0)
        chosen = next(option for option in options if option.kind == kind)
        return schema.RequestPermissionResponse(
            outcome=schema.AllowedOutcome(
                outcome="selected", option_id=chosen.option_id
            )
        )

    async def session_update(self, update: Any, **_: Any) -> None:
        show("update", update)
        if update.session_update == "available_commands_update":
            self.offered.set()
        if "Thinking" in update.model_dump_json():
            self.stalled.set()


async def converse(agent: Any, editor: Editor, workspace: str, image: str) -> str:
    show("initialized", await agent.initialize(protocol_version=acp.PROTOCOL_VERSION))
    session = await agent.new_session(cwd=workspace, mcp_servers=[])
    show("opened", session)
    await editor.offered.wait()

    async def ask(*blocks: Any) -> None:
        try:
            show(
                "ended",
                await agent.prompt(session_id=session.session_id, prompt=list(blocks)),
            )
        except acp.RequestError as error:
            print("failed", error, flush=True)

    draft = schema.TextResourceContents(
        uri=f"file://{workspace}/draft.txt#L1:2", text="not yet saved"
    )
    await ask(
        text("make area multiply; see"),
        schema.ResourceContentBlock(
            type="resource_link", name="notes.txt", uri=f"file://{workspace}/notes.txt"
        ),
        schema.EmbeddedResourceContentBlock(type="resource", resource=draft),
        schema.ImageContentBlock(type="image", data=image, mime_type="image/png"),
    )
    stalling = asyncio.create_task(ask(text("think long")))
    await editor.stalled.wait()
    await agent.cancel(session_id=session.session_id)
    await stalling
    await ask(text("fail"))
    await ask(text("/review nowhere"))
    await ask(text("/commit Multiply the sides"))
    await agent.set_session_mode(session_id=session.session_id, mode_id="plan")
    return str(session.session_id)


async def go_on(agent: Any, workspace: str, session_id: str) -> None:
    await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
    show("listed", await agent.list_sessions(cwd=workspace))
    show(
        "loaded",
        await agent.load_session(cwd=workspace, session_id=session_id, mcp_servers=[]),
    )
    show("ended", await agent.prompt(session_id=session_id, prompt=[text("once more")]))


async def main(workspace: str, image: str, twa: str) -> None:
    editor: Any = Editor()
    async with acp.spawn_agent_process(editor, twa, "acp", env=os.environ) as (
        agent,
        _,
    ):
        session_id = await converse(agent, editor, workspace, image)
    print("restarted", flush=True)
    async with acp.spawn_agent_process(editor, twa, "acp", env=os.environ) as (
        agent,
        _,
    ):
        await go_on(agent, workspace, session_id)


asyncio.run(asyncio.wait_for(main(*sys.argv[1:]), 120))
