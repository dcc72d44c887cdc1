import { parse, stringify } from "./json.ts";
import { job } from "./platform/job.ts";

export type Handler<Request, Answer> = (
  request: Request,
  /** `signal` is aborted if the answer is no longer wanted. */
  about: { server: string; user?: string; signal: AbortSignal },
) => Answer | Promise<Answer>;

/**
 * A function of the app's, as the core calls it.
 * @internal
 */
export function handler<Request>(handle: Handler<Request, unknown> | undefined) {
  if (!handle) return;
  return (about: string, request: string) => {
    const unwanted = new AbortController();
    const answer = async () =>
      stringify(await handle(parse(request), { ...parse<{ server: string }>(about), signal: unwanted.signal }));
    return job(answer(), () => unwanted.abort());
  };
}
