import { pathToFileURL } from "node:url";
import { handle } from "./handle.mjs";

const adapter = await import(pathToFileURL(process.argv[2]));
process.on("message", async (request) => process.send(await handle(adapter, request)));
process.on("disconnect", () => process.exit());
process.send("ready");
