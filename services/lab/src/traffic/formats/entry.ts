import bytes from 'bytes';

/** One request. What the log does not record is undefined. */
export interface Entry {
  method: string | undefined;
  /** The path with its query, or a bare key. */
  target: string;
  status: number | undefined;
  time: string | number | undefined;
  bytes: number;
}

/** Gives the line's request, or words for why it is not one, or undefined for a line that is part of the format. */
export type Format = (line: string) => Entry | string | undefined;

export const NOT_A_REQUEST = 'is not a request';

const REQUEST_LINE = /^([A-Z]{3,10}) (\S.*?)(?: HTTP\/[\d.]+)?$/;
const ORIGIN = /^https?:\/\/[^/?]*\/?/i;
const GROUPED = /^\d{1,3}([,.'\s]\d{3})+$/;

/** The method and target in "GET /path HTTP/1.1". */
export function requestLine(text: string): [method: string, target: string] | undefined {
  const match = REQUEST_LINE.exec(text);
  return match ? [match[1] as string, match[2] as string] : undefined;
}

export const withoutOrigin = (target: string): string => (target[0] === '/' ? target : target.replace(ORIGIN, '/'));

/** 0 where the size is not known. */
export function sizeOf(value: string | number | undefined): number {
  if (typeof value !== 'string') return Math.max(value ?? 0, 0);
  if (GROUPED.test(value)) return Number(value.replace(/\D/g, ''));
  return Math.max(Number(value) || bytes.parse(value) || 0, 0);
}
