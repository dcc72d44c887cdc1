/** A request's body as text. It is refused by its `Content-Length`, or as soon as more than `maxBytes` have come. */
export async function cappedText(request: Request, maxBytes: number, tooLarge: () => Error): Promise<string> {
  if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge();
  const [reader, decoder] = [request.body?.getReader(), new TextDecoder()];
  let [text, received] = ["", 0];
  for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
    received += piece.value.length;
    if (received > maxBytes) throw tooLarge();
    text += decoder.decode(piece.value, { stream: true });
  }
  return text + decoder.decode();
}
