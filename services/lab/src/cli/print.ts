import { styleText } from 'node:util';
import Table from 'cli-table3';
import { type Block, clock, type Report, type Tone, text, toneOf } from '../report.ts';
import type { Progress } from '../run/run.ts';

const BAR_WIDTH = 36;
const REMINDER_MS = 30_000;

/** Prints a command's result, and sets the exit code from it. */
export function print({ ok, data, blocks: body, conclusion }: Report, json: boolean | undefined): void {
  const blocks = conclusion ? [...body, text(conclusion, toneOf(ok))] : body;
  console.log(json ? JSON.stringify({ ok, ...data }, null, 2) : blocks.map(draw).join('\n\n'));
  if (!ok) process.exitCode = 1;
}

export const say = (line: string): void => console.error(line);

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

function paint(text: string, tone: Tone | 'title' | undefined): string {
  const styles = { good: 'green', bad: 'red', title: 'bold' } as const;
  return tone && process.stdout.isTTY && process.stdout.hasColors() ? styleText(styles[tone], text) : text;
}

function draw(block: Block): string {
  const title = 'title' in block && block.title ? [paint(block.title, 'title')] : [];
  return [...title, ...linesOf(block)].join('\n');
}

function linesOf(block: Block): string[] {
  switch (block.kind) {
    case 'text':
      return [paint(block.text.replace(/(?!.{1,100}$)(.{1,100}) /gm, '$1\n'), block.tone)];
    case 'table': {
      const table = new Table({ head: block.head, style: { head: [], border: [], compact: true } });
      table.push(...block.rows);
      return [table.toString()];
    }
    case 'timeline': {
      const width = Math.max(...block.steps.map(({ actor }) => actor.length));
      const marks = { good: ' ✓', bad: ' ✗', none: '' };
      return block.steps.map(
        ({ actor, text, tone }) => `  ${actor.padStart(width)} │ ${paint(text + marks[tone ?? 'none'], tone)}`,
      );
    }
    case 'bars': {
      const width = Math.max(...block.bars.map(({ label }) => label.length));
      const most = Math.max(...block.bars.map(({ value }) => value)) || 1;
      return block.bars.map(
        ({ label, value, text, tone }) =>
          `  ${label.padStart(width)} ${paint('█'.repeat(Math.ceil((value / most) * BAR_WIDTH)), tone)} ${text}`,
      );
    }
    case 'code':
      return block.source.split('\n').map((line) => `    ${line}`);
  }
}
