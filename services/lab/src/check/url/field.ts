// One field of a JSON document, and the request bodies that set it. Numbers keep every digit that they came with.
import { isLosslessNumber, isNumber, stringify } from 'lossless-json';
import { Failure } from '../../failure.ts';

const isContainer = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !isLosslessNumber(value);

export const jsonOf = (value: unknown): string => stringify(value) ?? 'nothing';

/** The keys that lead to `name`, as in `price`, `stock.available` or `items[0].title`. A key may itself hold dots. */
export function pathIn(document: unknown, name: string): string[] {
  if (valueAt(document, [name]) !== undefined) return [name];
  return name
    .replace(/^\$/, '')
    .split(/[.[\]]/)
    .filter(Boolean);
}

export function valueAt(document: unknown, path: string[]): unknown {
  return path.reduce(
    (value, key) => (isContainer(value) && Object.hasOwn(value, key) ? value[key] : undefined),
    document,
  );
}

function withValue(document: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const inner = withValue(valueAt(document, [key]), rest, value);
  return Array.isArray(document) ? document.with(Number(key), inner) : { ...(document as object), [key]: inner };
}

/** Every value that is not an object or an array, as JSON, by its dotted name. */
export function leavesOf(document: unknown, name = ''): [name: string, json: string][] {
  if (!isContainer(document)) return [[name, jsonOf(document)]];
  return Object.entries(document).flatMap(([key, value]) => leavesOf(value, name ? `${name}.${key}` : key));
}

/**
 * A PUT replaces the whole document, and many a PATCH replaces a whole member of it, so whatever a service could drop
 * is sent back as it was read.
 */
export function defaultBody(method: string, document: unknown, path: string[], value: unknown): string {
  const changed = withValue(document, path, value);
  const member = path[0] as string;
  return jsonOf(method === 'PUT' || Array.isArray(changed) ? changed : { [member]: valueAt(changed, [member]) });
}

/** `{value}` and `{id}` become JSON values, or text where they stand inside a string. */
export function filledBody(template: string, id: string, value: unknown): string {
  const body = template.replace(/"(?:[^"\\]|\\.)*"|\{(?:id|value)\}/g, (token) => {
    if (token === '{value}') return jsonOf(value);
    if (token === '{id}') return isNumber(id) ? id : jsonOf(id);
    return token.replace(/\{(id|value)\}/g, (_, name) => jsonOf(name === 'id' ? id : String(value)).slice(1, -1));
  });
  try {
    JSON.parse(body);
  } catch {
    throw new Failure(`--body must be JSON once it is filled in, such as '{"price": {value}}'.`);
  }
  return body;
}
