// usage: node call.cjs 1|2 URL|PROGRAM
// Calls tools with that major version of the TypeScript SDK, and prints what came back.
const [major, target] = process.argv.slice(2);
const sdk = major === "1"
  ? Object.assign({}, ...["index", "stdio", "streamableHttp"].map((name) => require(`@modelcontextprotocol/sdk/client/${name}.js`)))
  : { ...require("@modelcontextprotocol/client"), ...require("@modelcontextprotocol/client/stdio") };

async function main() {
  const client = new sdk.Client({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } });
  await client.connect(target.startsWith("http")
    ? new sdk.StreamableHTTPClientTransport(new URL(target), { requestInit: { headers: { Authorization: `Bearer ${process.env.BELAY_TOKEN}` } } })
    : new sdk.StdioClientTransport({ command: target, args: ["serve"] }));
  const { tools } = await client.listTools();
  const audit = await client.callTool({ name: "audit", arguments: {} });
  const generated = await client.callTool({ name: "generate_dependabot_config", arguments: { ecosystems: "npm" } });
  const refused = await client.callTool({ name: "audit", arguments: { severity: "hihg" } });
  console.log(JSON.stringify({
    revision: client.getNegotiatedProtocolVersion?.(), tools: tools.length,
    audit: audit.structuredContent, generated: generated.structuredContent.result, refused: refused.isError,
  }));
  await client.close();
}

main();
