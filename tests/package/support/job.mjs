// The main job as an app would write it. It is copied into each project, so it imports nothing but the package.

import { connect, createAgent } from "waypost";

export async function job(config) {
  const hub = await connect(config);
  try {
    const { text } = await createAgent({ hub }).invoke("Count the orders, then write it to a note.");
    return text;
  } finally {
    await hub.close();
  }
}
