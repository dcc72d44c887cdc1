export const duration = (ms: number) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

export const clock = (at: number) => new Date(at).toLocaleTimeString([], { hour12: false });

export const moment = (at: number) =>
  new Date(at).toLocaleString([], { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

export const clipped = (text: string, most: number) => (text.length > most ? `${text.slice(0, most)}…` : text);

/** A time that may be far off, with its year and the reader's zone. */
export const fullMoment = (time: number) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
