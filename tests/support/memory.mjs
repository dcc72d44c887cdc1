// Import this before the wasm starts.

const memories = [];

WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(module, imports) {
    super(module, imports);
    // Node's own `fetch` has wasm too.
    if ("corehub_new" in this.exports) memories.push(this.exports.memory);
  }
};

/** That of the package's latest instance. It never shrinks, so its size is the most that was ever in use. */
export const wasmMemory = () => memories.at(-1);
