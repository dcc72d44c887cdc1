// Runs inside a sandbox of its own.

import { transform } from "sucrase";

/** Each line stays where it was. */
export const strip = (source: string) =>
  transform(source, { transforms: ["typescript"], disableESTransforms: true }).code;
