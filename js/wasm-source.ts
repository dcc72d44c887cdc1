/** An address to fetch a wasm file from, or its bytes or compiled module. */
export type WasmSource = string | URL | Response | BufferSource | WebAssembly.Module;

/** @internal */
export async function compile(given: WasmSource | Promise<WasmSource>): Promise<WebAssembly.Module> {
  let wasm = await given;
  if (typeof wasm === "string" || wasm instanceof URL) wasm = await fetch(wasm);
  if (wasm instanceof WebAssembly.Module) return wasm;
  if (ArrayBuffer.isView(wasm) || !("ok" in wasm)) return WebAssembly.compile(wasm);
  const response: Response = wasm;
  if (!response.ok) throw new Error(`${response.url} answered HTTP ${response.status}`);
  // Only under this type will a browser compile it as it arrives.
  const isStreamable = response.headers.get("content-type") === "application/wasm";
  return isStreamable ? WebAssembly.compileStreaming(response) : WebAssembly.compile(await response.arrayBuffer());
}
