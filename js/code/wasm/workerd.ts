import module from "#wasm";

/** It is uploaded with the script, so no other is ever used. */
export const bundled = module;
export const source = () => module;
