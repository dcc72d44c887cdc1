// Ways to measure. Each takes the contenders' `start` functions by name, and gives their samples by name.
// Contenders take turns, so that a machine's moods fall on all alike.

import { startServers } from "./servers.mjs";

/** Short, since a shared machine changes its pace from one second to the next. */
const BATCH_MS = 100;
const WARM_UP_BATCHES = 15;

export async function withHost(start, use) {
  const host = await start();
  try {
    return await use(host);
  } finally {
    host.stop();
  }
}

async function inTurns(contenders, rounds, sample) {
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++)
    for (const [name, contender] of Object.entries(contenders)) samples[name].push(await sample(contender, name));
  return samples;
}

/** Milliseconds of CPU for one repeat of `request`, in a process that has warmed up. */
export async function warm(starts, rounds, request) {
  const runs = {};
  for (const [name, start] of Object.entries(starts)) {
    const host = await start();
    let times = 1;
    for (let batch = 0; batch < WARM_UP_BATCHES; batch++) {
      const { ms } = await host.work({ ...request, times });
      times = Math.max(2, Math.min(times * 20, Math.round((times * BATCH_MS) / ms)));
    }
    runs[name] = { host, times };
  }
  const samples = await inTurns(
    runs,
    rounds,
    async ({ host, times }) => (await host.work({ ...request, times })).ms / times,
  );
  for (const { host } of Object.values(runs)) host.stop();
  return samples;
}

/** Milliseconds of CPU from the start of a process to its first result, from one of three servers. */
export async function cold(starts, rounds) {
  const { urls: servers, close } = await startServers();
  const first = (start) => withHost(start, async (host) => (await host.work({ job: "first", servers })).totalMs);
  // This fills the page cache and warms the servers.
  await inTurns(starts, 1, first);
  return inTurns(starts, rounds, first).finally(close);
}

/** Serial requests to the first result. With `keepsCatalog`, those of a second client on the first one's store. */
export async function trips(starts, keepsCatalog) {
  const { urls, serial, close } = await startServers(150);
  const request = { job: "first", servers: { docs: urls.docs }, keepsCatalog };
  async function count(host) {
    if (keepsCatalog) await host.work(request);
    return serial(() => host.work(request));
  }
  return inTurns(starts, 1, (start) => withHost(start, count)).finally(close);
}

/** Milliseconds of CPU for one more turn on a thread of about `messages`. */
export async function chat(starts, rounds, messages) {
  const hosts = {};
  const grow = (name, messages, afresh) =>
    hosts[name].work({ job: "chat", messages, afresh, deltas: name === "deltas" });
  let length = messages - rounds;
  for (const [name, start] of Object.entries(starts)) {
    hosts[name] = await start();
    // So that a short thread is timed on code as warm as a long one's.
    for (let warmed = messages; warmed < 1000; warmed += messages) await grow(name, messages, true);
    await grow(name, length, true);
  }
  const samples = await inTurns(hosts, rounds, async (_, name) => {
    if (name === Object.keys(hosts)[0]) length += 2;
    return (await grow(name, length)).ms;
  });
  for (const host of Object.values(hosts)) host.stop();
  return samples;
}

/** Milliseconds of CPU for an agent's turn, on a thread that has about `messages` in the middle round. */
export async function longTurn(starts, rounds, { messages, saved }) {
  const [hosts, warmUp, messagesPerTurn] = [{}, 5, 22];
  const turn = (host, earlier = 0) => host.work({ job: "longTurn", earlier, saved, freshIds: true });
  for (const [name, start] of Object.entries(starts)) {
    hosts[name] = await start();
    await turn(hosts[name], messages - messagesPerTurn * (warmUp + Math.ceil(rounds / 2)));
  }
  await inTurns(hosts, warmUp - 1, (host) => turn(host));
  const samples = await inTurns(hosts, rounds, async (host) => (await turn(host)).ms);
  for (const host of Object.values(hosts)) host.stop();
  return samples;
}
