// A folder of Markdown notes. It speaks MCP 2025-11-25, with sessions.

import { appendFile, mkdir, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { listen } from "./listen.mjs";
import { withSessions } from "./sessions.mjs";

const text = (text) => ({ content: [{ type: "text", text }] });

function create(folder) {
  const server = new McpServer({ name: "notes", version: "1.0.0" });
  server.registerTool(
    "append",
    {
      description: "Add a line to a note, which is made if it does not exist.",
      inputSchema: z.object({ name: z.string().regex(/^[\w-]{1,64}$/), text: z.string() }),
      annotations: { destructiveHint: false },
    },
    async ({ name, text: line }) => {
      await appendFile(join(folder, `${name}.md`), `${line}\n`);
      return text(`Added a line to ${name}.md`);
    },
  );
  server.registerTool(
    "search",
    {
      description: "Find the lines of all notes that contain the query.",
      inputSchema: z.object({ query: z.string() }),
      annotations: { readOnlyHint: true },
    },
    async ({ query }) => {
      const found = [];
      for (const file of (await readdir(folder)).filter((file) => file.endsWith(".md"))) {
        const lines = (await readFile(join(folder, file), "utf8")).split("\n");
        const matches = lines.filter(Boolean).filter((line) => line.toLowerCase().includes(query.toLowerCase()));
        found.push(...matches.map((line) => `${file}: ${line}`));
      }
      return text(found.join("\n") || "Nothing was found.");
    },
  );
  return server;
}

export async function startNotes(folder) {
  await mkdir(folder, { recursive: true });
  return listen(withSessions(() => create(folder)));
}
