import pg from 'pg';
import type { InstallOptions } from '../types.ts';

/** Where one installation lives. Every object has the prefix, so none can hide a user's table of the same name. */
export interface Names {
  schema: string;
  prefix: string;
  /** An object's quoted and qualified name. */
  of(object: string): string;
}

export const TABLES = ['state', 'tables', 'register', 'history', 'log'];

export function namesFor({ name, schema }: InstallOptions): Names {
  if (name && !/^[\w-]{1,32}$/.test(name)) throw new TypeError('name must be 1 to 32 letters, digits, _ or -.');
  if (schema && !/^[\p{L}\p{N}_ .-]{1,63}$/u.test(schema))
    throw new TypeError('schema must be 1 to 63 letters, digits, spaces, dots, _ or -.');
  const prefix = name ? `shelflife_${name}` : 'shelflife';
  return namesIn(schema || prefix, prefix);
}

export function namesIn(schema: string, prefix: string): Names {
  const of = (object: string): string => `${pg.escapeIdentifier(schema)}.${pg.escapeIdentifier(`${prefix}_${object}`)}`;
  return { schema, prefix, of };
}
