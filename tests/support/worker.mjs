import { startWorker } from "../../scripts/worker.mjs";

export const TOKEN = "test-token-123";

/** The built Worker in workerd, for as long as the test `t`. `api` sends the token, and POSTs if there is a body. */
export async function workerFor(t, config, vars = { WAYPOST_TOKEN: TOKEN }, options = {}) {
  const logs = [];
  const log = ({ message }) => logs.push(message);
  const worker = await startWorker({ vars: { WAYPOST_CONFIG: config, ...vars }, log, ...options });
  let closed;
  const close = () => (closed ??= worker.close());
  t.after(close);
  const api = (route, body, headers) =>
    fetch(`${worker.origin}/api/v1/${route}`, {
      method: body === undefined ? "GET" : "POST",
      headers: { authorization: `Bearer ${TOKEN}`, ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
  return { origin: worker.origin, close, logs, api, json: async (...request) => (await api(...request)).json() };
}
