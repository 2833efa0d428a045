import { clock, type Report } from '../report.ts';
import type { Progress } from '../run/run.ts';
import { drawReport } from './draw.ts';
import { plain } from './plain.ts';

const REMINDER_MS = 30_000;

/** Prints a command's result, and sets the exit code from it. */
export function print(report: Report, json: boolean | undefined): void {
  console.log(json ? plain(JSON.stringify({ ok: report.ok, ...report.data }, null, 2)) : drawReport(report));
  if (!report.ok) process.exitCode = 1;
}

export const say = (line: string): void => console.error(plain(line));

/** Prints each step of a run, and now and then the time left. */
export function progressPrinter(): { show(progress: Progress): void; end(): void } {
  let endsAt = 0;
  const left = (): string => (endsAt > Date.now() ? `about ${clock((endsAt - Date.now()) / 1000)} left` : '');
  const reminder = setInterval(() => left() && say(`  ${left()}`), REMINDER_MS);
  return {
    show({ text, secondsLeft = 0 }) {
      endsAt = Date.now() + secondsLeft * 1000;
      reminder.refresh();
      say(left() ? `${text} (${left()})` : text);
    },
    end: () => clearInterval(reminder),
  };
}
