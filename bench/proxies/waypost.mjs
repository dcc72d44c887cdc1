import { connect } from "waypost";
import { createGateway } from "waypost/gateway";
import { serve } from "waypost/node";

const hub = await connect({ mcpServers: { docs: { url: process.argv[2], prefix: "" } } });
console.log(`listening at ${(await serve(createGateway({ hub }))).url}/mcp`);
