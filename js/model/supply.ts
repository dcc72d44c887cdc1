// Turns options into JSON, in which each live thing is its place in a list: see `Supplied` in the core.
// A number of the app's must not get through where a place may stand.

import { type Convert, converted, eachItem } from "../check/convert.ts";
import { withMethods } from "../check/kinds.ts";
import { wrongType } from "../check/mistake.ts";
import { checkPlain } from "../check/plain.ts";
import { currentRuntime } from "../core.ts";
import { type Handler, handler } from "../handler.ts";
import { stringify } from "../json.ts";
import { type AiBinding, aiFetch } from "../platform/bindings.ts";
import type { Runtime } from "../platform/runtime.ts";
import { jsonSchemaOf, parsed, standardOf } from "../schema.ts";
import { FunctionModel } from "./function.ts";
import type { AiSdkModel, ModelFunction } from "./types.ts";

const aiBinding = withMethods("a binding's name or an AI binding", ["run"], "Pass the Worker's `env.AI`.");

const aiSdkPartOf = (given: unknown) => (given as Partial<AiSdkModel> | undefined)?.["~aiSdk"];

/** @internal */
export class Supply {
  /** The functions that take no `ctx`. */
  readonly handlers: unknown[] = [];
  readonly functions: unknown[] = [];
  readonly bindings: Runtime[] = [];
  readonly models: FunctionModel[] = [];
  readonly sandboxes: unknown[] = [];

  /** For options that have been converted. */
  json(settings: unknown, path = ""): string {
    checkPlain(settings, path);
    return stringify(settings);
  }

  addHandler(use: Handler<never, unknown>): number {
    return this.handlers.push(handler(use)) - 1;
  }

  /** One model, or a list of them. */
  convertModels: Convert = (given, path) => (Array.isArray(given) ? eachItem(this.#model) : this.#model)(given, path);

  convertSchema: Convert = (given, path) => {
    const standard = standardOf(given);
    if (!standard) return given;
    const ownCheck = standard.validate && this.addHandler(async (value) => (await parsed(standard, value)).objection);
    return { ...jsonSchemaOf(standard, path), "~standard": ownCheck };
  };

  #model: Convert = (given, path) => {
    if (typeof (given as { doStream?: unknown } | undefined)?.doStream === "function") {
      throw wrongType(path, "a model of Waypost's", given, 'Wrap it in aiSdkModel() from "waypost/ai-sdk".');
    }
    const settings = typeof given === "function" || aiSdkPartOf(given) ? { provider: given } : given;
    const model = converted(settings, path, { provider: this.#provider, binding: this.#binding });
    const modelId = aiSdkPartOf((settings as { provider?: unknown } | undefined)?.provider)?.modelId;
    return modelId === undefined ? model : { model: modelId, ...(model as object) };
  };

  #provider: Convert = (given, path) => {
    const aiSdk = aiSdkPartOf(given);
    if (aiSdk) return this.models.push(new FunctionModel(aiSdk.ask, String(aiSdk.provider))) - 1;
    if (typeof given === "function") return this.models.push(new FunctionModel(given as ModelFunction)) - 1;
    if (typeof given !== "string") throw wrongType(path, "a provider's name or a function", given);
    return given;
  };

  #binding: Convert = (given, path) => {
    if (typeof given === "string") return given;
    aiBinding(given, path);
    return this.bindings.push({ ...currentRuntime(), fetch: aiFetch(given as AiBinding) }) - 1;
  };
}
