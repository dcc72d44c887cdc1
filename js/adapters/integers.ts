// The frameworks read a model's arguments with `JSON.parse`, which would turn one 64-bit id into another.

import { WaypostError } from "../error.ts";

interface Schema {
  type?: unknown;
  items?: Schema;
  properties?: Record<string, Schema>;
  anyOf?: Schema[];
}

/** From 1e21 on, a number is written with an exponent, and so is not taken for an id. */
const isRounded = (number: number) => Math.abs(number) > Number.MAX_SAFE_INTEGER && Math.abs(number) < 1e21;

/** Refuses an integer that may have been rounded. Where the schema wants an integer, takes its digits as a string. */
export function withExactIntegers(value: unknown, schema?: Schema): unknown {
  const types = [schema, schema?.anyOf].flat().flatMap((choice) => choice?.type);
  if (typeof value === "number" && isRounded(value) && !types.includes("number")) {
    const message = `an integer near ${value} is too large to be read exactly; write its digits as a string`;
    throw new WaypostError({ code: "invalid_arguments", message, hint: "Pass a string or a bigint." });
  }
  if (typeof value === "string") {
    return types.includes("integer") && !types.includes("string") && /^-?\d{16,21}$/.test(value)
      ? BigInt(value)
      : value;
  }
  if (Array.isArray(value)) return value.map((item) => withExactIntegers(item, schema?.items));
  if (typeof value !== "object" || !value) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, withExactIntegers(member, schema?.properties?.[key])]),
  );
}
