import type { Writable } from 'node:stream';
import { type Logger, pino } from 'pino';

const MAX_UNWRITTEN_BYTES = 2 ** 20;

/** A full disk or a reader that stalls costs lines, and never holds up the process. pino's own stream would retry for ever. */
export function openLog(level: string, output: Writable = process.stdout): Logger {
  output.on('error', () => {});
  return pino({ level }, { write: (line) => void (output.writableLength < MAX_UNWRITTEN_BYTES && output.write(line)) });
}
