import { type Format, NOT_A_REQUEST } from './entry.ts';
import type { Field, Fields, Name, Values } from './fields.ts';

type Json = Record<string, unknown>;

/** More requests than any server has open at once. */
const MAX_OPEN = 100_000;

/** One object a line, after any prefix: nginx, Caddy, pino-http, and Fastify, which logs each request as two lines. */
export function json(fields: Fields): Format {
  let [open, older] = [new Map<string, Values>(), new Map<string, Values>()];

  return (line) => {
    const record = objectIn(line);
    if (!record) return NOT_A_REQUEST;
    let values = collect(record, fields.root, {}, {});

    if (record.reqId !== undefined) {
      const id = `${record.hostname} ${record.pid} ${record.reqId}`;
      if (record.msg === 'incoming request') {
        if (open.size === MAX_OPEN) [open, older] = [new Map(), open];
        open.set(id, values);
        return undefined;
      }
      if (values.status !== undefined) {
        values = { ...(open.get(id) ?? older.get(id)), ...values };
        open.delete(id);
        older.delete(id);
      }
    }
    // An application's own message may mention a URL too.
    if ('level' in record && values.status === undefined && values.method === undefined) return NOT_A_REQUEST;
    return fields.entryOf(values);
  };
}

function objectIn(line: string): Json | undefined {
  const [start, end] = [line.indexOf('{'), line.lastIndexOf('}')];
  if (start < 0 || end < start) return undefined;
  try {
    return JSON.parse(line.slice(start, end + 1));
  } catch {
    return undefined;
  }
}

function collect(record: Json, parent: Name, values: Values, ranks: Partial<Record<Field, number>>): Values {
  for (const part in record) {
    const name = parent.child(part);
    if (!name) continue;
    const value = record[part];
    if (value === null && name.role?.field === 'time') values.time ??= '';
    else if (typeof value === 'object' && value) collect(value as Json, name, values, ranks);
    else if (name.role && (typeof value === 'string' || typeof value === 'number')) {
      const { field, rank } = name.role;
      if (rank > (ranks[field] ?? Infinity)) continue;
      values[field] = typeof value === 'string' ? value.trim() : value;
      ranks[field] = rank;
    }
  }
  return values;
}
