import { connect } from "waypost/hub";

export async function open({ servers }) {
  const hub = await connect({
    mcpServers: Object.fromEntries(Object.entries(servers).map(([name, url]) => [name, { url }])),
  });
  return {
    names: (await hub.tools()).map((tool) => tool.name),
    call: (name, args) => hub.call(name, args),
    close: () => hub.close(),
  };
}
