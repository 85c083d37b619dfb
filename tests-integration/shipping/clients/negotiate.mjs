// Connects to the command in the arguments, runs a deferred task, and prints what it saw as JSON.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "negotiate", version: "1" }, { versionNegotiation: { mode: "auto" } });
const pushed = new Promise((resolve) => {
  client.fallbackNotificationHandler = async ({ method, params }) => {
    if (method === "notifications/claude/channel") resolve(params);
  };
});
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

const call = async (name, parameters) => (await client.callTool({ name, arguments: parameters })).content[0].text;
const channels = "claude/channel" in (client.getServerCapabilities().experimental ?? {});
const { tools } = await client.listTools();
await call("exec", { code: "import threading; go = threading.Event(); defer(lambda: go.wait() and 42)", timeout: 30 });
const released = await client.callTool({ name: "exec", arguments: { code: "go.set()", timeout: 30 } });
// With no channel, the event ends that reply or comes from `wait`.
const heard = channels ? await pushed : { content: released.content[1]?.text ?? (await call("wait", {})) };

const version = client.getNegotiatedProtocolVersion();
console.log(JSON.stringify({ version, channels, tools: tools.map((tool) => tool.name), heard }));
await client.close();
