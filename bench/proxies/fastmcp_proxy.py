"""FastMCP's proxy with its default settings."""

import socket
import sys

import uvicorn
from fastmcp.server import create_proxy

listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
print(f"listening at http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
uvicorn.Server(uvicorn.Config(create_proxy(sys.argv[1]).http_app(), log_level="error")).run([listener])
