import { type Format, NOT_A_REQUEST, requestLine } from './entry.ts';

/** [time] "request" status bytes, wherever they stand, so prefixes and extra fields do no harm. */
const COMMON = /\[(\d{1,4}[-/.][^\][]{6,36})\].{0,200}?"([A-Z]{3,10} [^"\\]*(?:\\.[^"\\]*)*)"\s+(\d{3})\b(?:\s+(\d+))?/;

/** The common and combined formats of Apache and nginx. */
export const common: Format = (line) => {
  const match = COMMON.exec(line);
  const request = match && requestLine(match[2] as string);
  if (!request) return NOT_A_REQUEST;
  return {
    method: request[0],
    target: request[1],
    status: Number(match[3]),
    time: match[1],
    bytes: Number(match[4] ?? 0),
  };
};
