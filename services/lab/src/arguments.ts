// Readers for what people type.
import { InvalidArgumentError } from 'commander';

/** A count, which may be grouped as 50,000 or 50_000, or end in k or m. */
export function whole(text: string): number {
  const plain = /^\d{1,3}([,_ ]\d{3})+$/.test(text.trim()) ? text.replace(/\D/g, '') : text.trim();
  const [, digits, suffix] = /^(\d+|\d+\.\d+(?=[km]))([km]?)$/i.exec(plain) ?? [];
  const value = Math.round(Number(digits) * ({ k: 1e3, m: 1e6 }[suffix?.toLowerCase() ?? ''] ?? 1));
  if (!Number.isSafeInteger(value)) throw new InvalidArgumentError('Give a whole number, such as 1000.');
  return value;
}

export function positive(text: string): number {
  if (whole(text) === 0) throw new InvalidArgumentError('Give a number above 0.');
  return whole(text);
}

/** Seconds, or a number with the unit s, m, h or d. */
export function seconds(text: string): number {
  const [, digits, unit] = /^(\d+) ?(s|m|min|h|d)?$/i.exec(text.trim()) ?? [];
  if (!Number(digits)) throw new InvalidArgumentError('Give a time, such as 30, 30s or 5m.');
  return Number(digits) * ({ m: 60, min: 60, h: 3600, d: 86_400 }[unit?.toLowerCase() ?? ''] ?? 1);
}

export function decimal(text: string): number {
  if (!/^(\d+|\d*\.\d+|\d,\d{1,2})$/.test(text.trim())) throw new InvalidArgumentError('Give a number, such as 0.8.');
  return Number(text.replace(',', '.'));
}

/** 0.05 or 5%. A bare 5 could mean either, so it is refused. */
export function share(text: string): number {
  const value = text.trim().endsWith('%') ? decimal(text.trim().slice(0, -1)) / 100 : decimal(text);
  if (value >= 1) throw new InvalidArgumentError('Give a share below 1, such as 0.05, or a percentage, such as 5%.');
  return value;
}

export const word = (text: string): string => text.trim().toLowerCase();

export const words = (text: string): string[] =>
  text
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(word);

const NUMERIC_SWITCHES: Record<string, (text: string) => number> = { ttlSeconds: seconds, cacheNodes: whole };
const SPELLINGS: Record<string, string> = {
  ttl: 'ttlSeconds',
  ttlseconds: 'ttlSeconds',
  cachenodes: 'cacheNodes',
  onequery: 'oneQuery',
};
const ON_OFF: Record<string, string> = { true: 'on', yes: 'on', 1: 'on', false: 'off', no: 'off', 0: 'off' };

/** KEY=VALUE pairs, in any case, with or without dashes in the key. The service checks the names and the values. */
export function switchChange(pairs: string[]): Record<string, string | number> {
  const entries = pairs
    .join(' ')
    .replace(/\s*=\s*/g, '=')
    .split(/[\s,]+(?=[^\s,]*=)|\s+/)
    .filter(Boolean)
    .map((pair) => {
      const [, key, value] = /^([\w-]+)=(.+)$/.exec(pair) ?? [];
      if (!key || !value)
        throw new InvalidArgumentError(`Write each switch as KEY=VALUE, such as guard=off, not "${pair}".`);
      const plain = word(key).replace(/[-_]/g, '');
      const name = SPELLINGS[plain] ?? plain;
      return [name, NUMERIC_SWITCHES[name]?.(value) ?? ON_OFF[word(value)] ?? word(value)];
    });
  return Object.fromEntries(entries);
}
