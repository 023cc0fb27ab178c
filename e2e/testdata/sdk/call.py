"""usage: python call.py auto|legacy URL|PROGRAM

Calls tools with the Python SDK, and prints what came back.
"""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def main(mode, target):
    async with httpx2.AsyncClient(headers={"Authorization": "Bearer " + os.environ["BELAY_TOKEN"]}, timeout=60) as http:
        if target.startswith("http"):
            server = streamable_http_client(target, http_client=http)
        else:
            server = StdioServerParameters(command=target, args=["serve"])
        async with Client(server, mode=mode) as client:
            listed = await client.list_tools()
            audit = await client.call_tool("audit", {})
            generated = await client.call_tool("generate_dependabot_config", {"ecosystems": "npm"})
            refused = await client.call_tool("audit", {"severity": "hihg"})
            print(json.dumps({
                "revision": client.protocol_version, "tools": len(listed.tools),
                "audit": audit.structured_content, "generated": generated.structured_content["result"], "refused": refused.is_error,
            }))


asyncio.run(main(*sys.argv[1:]))
