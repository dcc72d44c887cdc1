// `js/common` holds what the console and the command line both need. Like them, it uses only the public package.

export const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Where `offset` is in `text`. Lines and columns count from 1, as in an editor. */
export function positionOf(text: string, offset: number): { line: number; column: number } {
  const lines = text.slice(0, offset).split("\n");
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}

/** A hub's warning, after the name of the server that it is about, if it is about one. */
export const warningWithServer = ({ server, message }: { server?: string; message: string }) =>
  server ? `${server}: ${message}` : message;

/** A command to copy into a shell. */
export const commandLine = (...words: string[]) =>
  words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
