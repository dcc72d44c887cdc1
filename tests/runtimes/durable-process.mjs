// Runs the `durable` scenario on a SQLite file, in a process that the test can kill.

import { sqliteStore } from "waypost/node";
import { durable } from "./scenarios.mjs";

const [path, input] = process.argv.slice(2);
await durable(JSON.parse(input), sqliteStore(path));
