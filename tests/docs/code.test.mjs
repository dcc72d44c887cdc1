import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { mainJob } from "../package/support/app.mjs";
import { file } from "../support/programs.mjs";
import { bin, project, runIn } from "../support/project.mjs";
import { blocksIn, fileNamedBy } from "./pages.mjs";

const BLOCKS = blocksIn("js", "ts", "javascript", "typescript");
const INSTALLED = [
  "@types/node",
  "pg",
  "@types/pg",
  "zod",
  "ai",
  "@ai-sdk/react",
  "hono",
  "@modelcontextprotocol/server",
  "@langchain/core",
  "@langchain/langgraph",
  "@langchain/openai",
];

test("the code of every page fits the package's types", async () => {
  const compilerOptions = {
    strict: true,
    checkJs: true,
    noEmit: true,
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    module: "nodenext",
    moduleDetection: "force",
    target: "es2024",
    types: ["node"],
  };
  const files = {
    ...Object.fromEntries(BLOCKS.map(({ named, lang, text }) => [fileNamedBy(text) ?? `${named}.${lang[0]}s`, text])),
    "given.d.ts": readFileSync(file("tests/docs/given.d.ts")),
    "tsconfig.json": JSON.stringify({ compilerOptions }),
  };
  await runIn(await project(files, INSTALLED), bin("tsc")).catch(({ stdout, message }) => {
    assert.fail(`${stdout || message}\nA block's free variables go in tests/docs/given.d.ts.`);
  });
});

test("the README's first example runs", async (t) => {
  const { config, check } = await mainJob(t);
  const { text, lang } = BLOCKS.find(({ page }) => page === "README.md");
  const standIns = {
    "https://orders.example.com/mcp": config.mcpServers.orders.url,
    "https://notes.example.com/mcp": config.mcpServers.notes.url,
  };
  assert.ok(text.includes('provider: "ollama"') && !/\bcommand\b/.test(text), "it would reach beyond loopback");
  const local = text.replace(
    /https?:[^"'`\s]+/g,
    (url) => standIns[url] ?? assert.fail(`nothing stands in for ${url}`),
  );
  process.env.OLLAMA_HOST = config.model.baseUrl;
  const main = `main.${lang[0]}s`;
  check((await runIn(await project({ [main]: local }), process.execPath, main)).replaceAll("\n", ""));
});
