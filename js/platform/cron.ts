// The times of a cron line. The library is loaded by the first schedule that has one.
import { loadCroner } from "#entry";
import { WaypostError } from "../error.ts";
import { messageOf } from "./errors.ts";

const LINE_HINT = 'Give minute, hour, day, month and weekday, as in "0 9 * * 1-5". For a single time, use `at`.';

const refusal = (message: string, hint: string) => new WaypostError({ code: "invalid_input", message, hint });

function checkZone(timeZone: string): void {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
  } catch {
    throw refusal(`there is no time zone ${JSON.stringify(timeZone)}`, 'Use an IANA name, such as "Europe/Paris".');
  }
}

export async function nextCronTime(line: string, timezone: string, after: number): Promise<number | undefined> {
  const { Cron } = await loadCroner();
  checkZone(timezone);
  try {
    // The library would take this for a date.
    if (line.includes(":")) throw new Error("it has a colon");
    // With no callback it sets no timer.
    const cron = new Cron(line, { timezone, mode: "5-part" });
    return cron.nextRun(new Date(after))?.getTime();
  } catch (thrown) {
    const why = messageOf(thrown).replace(/^CronPattern: /, "");
    throw refusal(`the cron line ${JSON.stringify(line)} cannot be read: ${why}`, LINE_HINT);
  }
}
