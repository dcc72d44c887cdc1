/** Gives `onData` each JSON event of a stream, for the adapters that bring no library for it. */
export async function readEvents(response, onData) {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of response.body) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data: {")) onData(JSON.parse(line.slice(6)));
  }
}
