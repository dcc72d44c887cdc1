"""Uses a gateway with Python's `mcp` client, and prints what it saw. It takes a mode, and a URL or a command."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters, types


async def elicit(context, params):
    return types.ElicitResult(action="accept", content={"name": "Ann"} if params.requested_schema["properties"] else {})


async def sample(context, params):
    return types.CreateMessageResult(role="assistant", model="m", content=types.TextContent(type="text", text="A poem"))


async def main(mode, folder, first, *rest):
    server = StdioServerParameters(command=first, args=list(rest), env={"HOME": folder}) if rest else first
    reports = []

    async def progress(done, total, message):
        reports.append(done)

    async with Client(server, mode=mode, elicitation_callback=elicit, sampling_callback=sample) as client:

        async def call(name, **arguments):
            result = await client.call_tool(name, arguments, progress_callback=progress)
            return "".join(block.text for block in result.content)

        resources = (await client.list_resources()).resources
        reference = types.PromptReference(type="ref/prompt", name="everything__completable-prompt")
        seen = {
            "version": client.protocol_version,
            "tools": [tool.name for tool in (await client.list_tools()).tools],
            "sum": await call("everything__get-sum", a=1, b=2),
            "written": await call("files__write_file", path=f"{folder}/note.txt", content="Hello"),
            "read": await call("files__read_text_file", path=f"{folder}/note.txt"),
            "slow": await call("everything__trigger-long-running-operation", duration=0.1, steps=2),
            "sampled": await call("everything__trigger-sampling-request", prompt="Rhyme"),
            "elicited": await call("everything__trigger-elicitation-request"),
            "resource": (await client.read_resource(resources[0].uri)).contents[0].text,
            "prompt": (await client.get_prompt("everything__args-prompt", {"city": "Oslo"})).messages[0].content.text,
            "completed": (await client.complete(reference, {"name": "department", "value": "E"})).completion.values,
            "reports": reports,
        }
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
