// The default encoding. A miss is decoded from the same bytes as a hit, so the two cannot differ.
import { deserialize, serialize } from 'node:v8';
import type { Codec } from './types.ts';

const MAX_DEPTH = 200;
/** The first byte of V8's format, which no JSON begins with. */
const V8_MARK = 0xff;
const LEAVES = /^(Date|RegExp|Buffer|ArrayBuffer|(Big)?(Int|Uint|Float)\d+(Clamped)?Array)$/;

export const structured: Codec<unknown> = {
  encode: (value) => (fitsJson(value, []) ? Buffer.from(JSON.stringify(value)) : serialize(value)),
  decode(bytes: Buffer) {
    const value = bytes[0] === V8_MARK ? deserialize(bytes) : JSON.parse(bytes.toString());
    freezePlain(value);
    return value;
  },
};

/** A decoded value for one caller: the frozen parts are shared, and the rest is copied. */
export function isolated<V>(value: V): V {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  if (value instanceof Date) return new Date(value.getTime()) as V;
  if (Array.isArray(value)) return value.map(isolated) as V;
  if (isPlain(value)) {
    const copy: Record<string, unknown> = { ...value };
    for (const name in copy) if (typeof copy[name] === 'object') copy[name] = isolated(copy[name]);
    return copy as V;
  }
  if (Buffer.isBuffer(value)) return Buffer.from(value) as V;
  if (ArrayBuffer.isView(value)) return (value as unknown as Uint8Array).slice() as V;
  if (value instanceof Map) return new Map([...value].map(isolated)) as V;
  if (value instanceof Set) return new Set([...value].map(isolated)) as V;
  return structuredClone(value);
}

function isPlain(value: object): value is Record<string, unknown> {
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Whether JSON would give the value back exactly. It throws for what nothing would. */
function fitsJson(value: unknown, path: (string | number)[]): boolean {
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value === 'function' || typeof value === 'symbol') throw refusal(path, `a ${typeof value}`);
  if (typeof value !== 'object') return typeof value === 'string' || typeof value === 'boolean';
  if (value === null) return true;
  if (path.length > MAX_DEPTH) throw refusal(path.slice(0, 4), `circular, or nested over ${MAX_DEPTH} deep`);

  if (Array.isArray(value) || isPlain(value)) {
    let fits = true;
    for (const step of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      path.push(step);
      fits = fitsJson((value as Record<string, unknown>)[step], path) && fits;
      path.pop();
    }
    return fits;
  }
  const type = value.constructor?.name;
  if (type === 'Map' || type === 'Set') fitsJson([...(value as Set<unknown>)], path);
  else if (!LEAVES.test(type)) throw refusal(path, `an instance of ${type}, which would lose its class`);
  return false;
}

function refusal(path: (string | number)[], what: string): TypeError {
  return new TypeError(`${['value', ...path].join('.')} cannot be cached: it is ${what}. Return plain data.`);
}

/** Freezes every part that holds nothing but plain data, and says whether that was all of it. */
function freezePlain(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return true;
  let whole = true;
  if (Array.isArray(value)) for (const part of value) whole = freezePlain(part) && whole;
  else if (isPlain(value)) for (const name in value) whole = freezePlain(value[name]) && whole;
  else whole = false;
  if (whole) Object.freeze(value);
  return whole;
}
