export const median = (samples) => samples.toSorted((a, b) => a - b)[samples.length >> 1];
export const rounded = (number) => Number(number.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 3 });

/** The median, and half the distance between the quartiles as a share of it. */
export function withSpread(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  const quarter = sorted.length >> 2;
  const spread = Math.round((50 * (sorted.at(-1 - quarter) - sorted[quarter])) / median(samples));
  return rounded(median(samples)) + (samples.length > 1 ? ` ±${spread}%` : "");
}

/** As Markdown. The first row is the head. */
export function printTable(title, rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const lines = rows.toSpliced(
    1,
    0,
    widths.map((width) => "-".repeat(width)),
  );
  const line = (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  console.log(`\n### ${title}\n\n${lines.map(line).join("\n")}`);
}
