// A direction in one byte for each dimension, which ranks as well as floats do and is a quarter of their size.

export interface Vector {
  values: Int8Array;
  norm: number;
}

function dot(a: Int8Array, b: Int8Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += (a[index] as number) * (b[index] as number);
  return sum;
}

const withNorm = (values: Int8Array): Vector => ({ values, norm: Math.sqrt(dot(values, values)) || 1 });

export function quantized(given: ArrayLike<number>): Vector {
  const floats = Float64Array.from(given);
  if (floats.length === 0 || !floats.every(Number.isFinite)) throw new Error("its vectors must be numbers");
  const largest = floats.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  return withNorm(Int8Array.from(floats, (value) => Math.round((value / largest) * 127)));
}

/** `NaN` if their lengths differ. */
export function cosine(a: Vector, b: Vector): number {
  return a.values.length === b.values.length ? dot(a.values, b.values) / (a.norm * b.norm) : Number.NaN;
}

export const toBase64 = ({ values }: Vector) => btoa(String.fromCharCode(...new Uint8Array(values.buffer)));

export const fromBase64 = (text: string) => withNorm(Int8Array.from(atob(text), (byte) => byte.charCodeAt(0)));
