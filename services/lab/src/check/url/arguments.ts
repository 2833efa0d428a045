// Readers for the options of `check --url`.
import { InvalidArgumentError } from 'commander';

export interface Route {
  method: string;
  path: string;
}

export interface UrlOptions {
  url: string[];
  read: Route;
  write: Route;
  field: string;
  ids: string[];
  header?: [name: string, value: string][];
  body?: string;
  rate?: number;
  seconds?: number;
  allowStale?: number;
}

const MOST_IDS = 100;
const MOST_URLS = 50;

function refuse(message: string): never {
  throw new InvalidArgumentError(message);
}

export function urls(text: string, before: string[] = []): string[] {
  const given = text.trim().split(/\s*,\s*(?=https?:)|\s+/);
  const all = [...new Set([...before, ...given.map(baseUrl)])];
  return all.length > MOST_URLS ? refuse(`Give at most ${MOST_URLS} URLs.`) : all;
}

function baseUrl(text: string): string {
  const whole = text.includes('://') ? text : `http://${text}`;
  // A bare number would be read as an IP address.
  if (!URL.canParse(whole) || !/^https?:/i.test(whole) || /^\d+$/.test(text) || text.includes(','))
    refuse('Give one address, such as http://127.0.0.1:3000, and repeat --url for each instance.');
  const { origin, pathname, search, hash, username, password } = new URL(whole);
  if (username || password) refuse("Put credentials in a header, such as --header 'Authorization: Basic …'.");
  if (search || hash || /%7Bid%7D/.test(pathname)) refuse('Put the path and the query in --read and --write.');
  return origin + pathname.replace(/\/+$/, '');
}

function route(text: string, methods: string[], example: string): Route {
  const [, method = methods.length === 1 ? methods[0] : '', path] =
    /^(?:(\w+)\s+)?(\/[^\s#]*)$/.exec(text.trim()) ?? [];
  if (!path || !method) refuse(`Give a method and a path, such as '${example}'.`);
  if (!methods.includes(method.toUpperCase())) refuse(`The method must be ${methods.join(' or ')}.`);
  return { method: method.toUpperCase(), path: path.replace(/\/:id\b/g, '/{id}') };
}

export const readRoute = (text: string): Route => route(text, ['GET'], 'GET /items/{id}');
export const writeRoute = (text: string): Route => route(text, ['PATCH', 'PUT', 'POST'], 'PATCH /items/{id}');

export function ids(text: string, before: string[] = []): string[] {
  const all = [...new Set([...before, ...text.split(/[\s,]+/).filter(Boolean)])];
  if (all.length === 0 || all.length > MOST_IDS) refuse(`Give 1 to ${MOST_IDS} ids, such as 1,2.`);
  if (all.some((id) => /^\.\.?$/.test(id))) refuse('An id of . or .. would name another path.');
  return all;
}

export function headers(text: string, before: [string, string][] = []): [string, string][] {
  const [, name, value] = /^([\w!#$%&'*+.^`|~-]+)\s*:\s*([ -~]*)$/.exec(text.trim()) ?? [];
  if (!name || value === undefined) refuse("Give a header in ASCII, such as 'Authorization: Bearer TOKEN'.");
  return [...before, [name.toLowerCase(), value]];
}

/** A bare 500 could be either unit, so it is refused. */
export function milliseconds(text: string): number {
  const [, digits, unit] = /^(\d+|\d*\.\d+) ?(ms|s|m|min)$/i.exec(text.trim() === '0' ? '0s' : text.trim()) ?? [];
  if (!unit) refuse('Give a time with its unit, such as 500ms or 2s.');
  const ms = Number(digits) * ({ ms: 1, s: 1000 }[unit.toLowerCase()] ?? 60_000);
  return ms > 3_600_000 ? refuse('Give at most an hour.') : ms;
}
