// A run's JSON as a flat list of named figures.
import { count, percent } from '../report.ts';

const isShare = (name: string): boolean => /hitRate|(Load|Share)(\.\d+)?$/i.test(name);
const isMs = (name: string): boolean => /Ms$/.test(name);

/** Every number in `value`, by its path, such as stages.cached.hitRate. */
export function figuresIn(value: unknown, path = ''): [name: string, value: number][] {
  if (typeof value === 'number') return [[path, value]];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    const step = Array.isArray(value) ? nameOfItem(inner) || key : key;
    return figuresIn(inner, path ? `${path}.${step}` : step);
  });
}

/** An item of a list goes by its words, such as a threshold's metric, so that it meets its like in another run. */
function nameOfItem(item: unknown): string {
  const fields = typeof item === 'object' && item !== null ? Object.values(item) : [];
  return fields.find((field) => typeof field === 'string') ?? '';
}

export function labelOf(name: string): string {
  return name
    .replace(/^stages\.|\.value$|Ms$/g, '')
    .replace(/\brps\b/, 'requests/s')
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replaceAll('.', ': ')
    .toLowerCase();
}

export function figureText(name: string, value: number): string {
  if (isShare(name)) return percent(value);
  const digits = Math.abs(value) >= 100 ? count(value) : String(Number(value.toPrecision(3)));
  return isMs(name) ? `${digits} ms` : digits;
}

/** Shares change by points, and the rest by a percentage of the first. */
export function changeText(name: string, a: number, b: number): string {
  if (a === b) return 'same';
  const sign = b > a ? '+' : '−';
  const size = Math.abs(b - a);
  if (isShare(name)) return `${sign}${(size * 100).toFixed(1)} points`;
  return sign + (a === 0 ? figureText(name, size) : percent(size / Math.abs(a)));
}
