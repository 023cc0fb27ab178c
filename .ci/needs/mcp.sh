# The official MCP conformance suite, and the TypeScript and Python SDKs.
once mcp-node npm_packages @modelcontextprotocol/conformance@0.2.0-alpha.12 @modelcontextprotocol/client@2.6.0 @modelcontextprotocol/sdk@1.32.3
once mcp-python pypi mcp==2.4.1
