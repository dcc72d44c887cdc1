// The types of `waypost/worker`, which is built from `src/edge`.

/** Answers the API, the relay and the OAuth documents. */
declare const worker: new (ctx: never, env: never) => { fetch(request: Request): Promise<Response> };
export default worker;

/** The Durable Object of one thread. Bind it as `THREADS`. */
export declare class WaypostThread {}
/** The Durable Object of one user. Bind it as `USERS`. */
export declare class WaypostUser {}
