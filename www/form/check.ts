import { Validator } from "@cfworker/json-schema";
import { attempt } from "../lib/attempt.ts";
import { toJson } from "../lib/json.ts";

/** Why `value` does not fit `schema`. If the schema cannot be applied here, the hub is left to judge. */
export function misfitOf(schema: unknown, value: unknown): Error | undefined {
  // The validator takes no `bigint`. It would also hold a value to its `format`, which the hub does not.
  const rules = (key: string, rule: unknown) => (key === "format" && typeof rule === "string" ? undefined : rule);
  const check = () =>
    new Validator(JSON.parse(toJson(schema ?? {}), rules), "2020-12").validate(JSON.parse(toJson(value)));
  const fault = attempt(check).value?.errors.at(-1);
  const place = fault?.instanceLocation.replace(/^#\/?/, "");
  return fault && new Error(place ? `${decodeURIComponent(place)}: ${fault.error}` : fault.error);
}
