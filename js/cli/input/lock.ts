// The file of pins that lies beside a config.

import { existsSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { type Config, WaypostError } from "waypost";
import { Document, isRecord, readText } from "./document.ts";

export type Pins = NonNullable<Config["pins"]>;

export interface Lock {
  file: string;
  /** Absent if there is no such file. */
  pins?: Pins;
  /** The config has pins of its own too, which come first. */
  isOverridden: boolean;
}

/** `waypost.json` has `waypost.lock.json`. */
export async function readLock(configFile: string, config: Config): Promise<Lock> {
  const file = join(dirname(configFile), `${basename(configFile, extname(configFile))}.lock.json`);
  const isOverridden = config.pins !== undefined;
  if (!existsSync(file)) return { file, isOverridden };
  const { value } = new Document(file, await readText(file, "invalid_config"), "invalid_config");
  if (isRecord(value)) return { file, pins: value as Pins, isOverridden };
  const message = `${file} must be an object`;
  throw new WaypostError({ code: "invalid_config", message, hint: "Restore it, or delete it and run: waypost lock" });
}

/** Own pins that are no object are left for the core to refuse. */
export function withLock(config: Config, { pins }: Lock): Config {
  if (!pins || (config.pins !== undefined && !isRecord(config.pins))) return config;
  return { ...config, pins: { ...pins, ...config.pins } };
}
