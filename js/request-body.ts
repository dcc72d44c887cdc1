/** A request's body as text. It is refused by its `Content-Length`, or as soon as more than `maxBytes` have come. */
export async function cappedText(request: Request, maxBytes: number, tooLarge: () => Error): Promise<string> {
  const length = request.headers.get("content-length");
  if (Number(length) > maxBytes) throw tooLarge();
  // A server passes on no more than was announced, and reads that faster without a stream.
  // Firefox's requests have no stream, and are the page's own.
  if (Number(length) > 0 || request.body === undefined) {
    const whole = await request.text();
    if (whole.length > maxBytes) throw tooLarge();
    return whole;
  }
  const [reader, decoder] = [request.body?.getReader(), new TextDecoder()];
  let [text, received] = ["", 0];
  for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
    received += piece.value.length;
    if (received > maxBytes) throw tooLarge();
    text += decoder.decode(piece.value, { stream: true });
  }
  return text + decoder.decode();
}
