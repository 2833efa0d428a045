// The learner's own keys, walked through a cache that has room for a few.
import { Failure } from '../failure.ts';
import { count, type Step } from '../report.ts';

/** Unicode's commas and semicolons, Burmese's comma, and line breaks. No Unicode property picks out just these. */
const SEPARATOR =
  /[,;\n\r\u055d\u060c\u061b\u07f8\u104a\u1363-\u1365\u1802\u1808\u204f\u2e32\u2e34\u2e35\u2e41\u2e49\u2e4c\u3001\ua4fe\ua60d\ua6f5\ua6f6\ufe10\ufe11\ufe14\ufe50\ufe51\ufe54\uff0c\uff1b\uff64\u{1144d}\u{1145a}\u{16e97}\u{1da87}\u{1da89}]/u;
/** The most that is shown, however long the input. */
const [MAX_STEPS, MAX_LISTED, MAX_CHARACTERS] = [40, 8, 24];

export interface Walk {
  /** The first few. */
  steps: Step[];
  hits: number;
  misses: number;
  /** Least recently used first. */
  kept: string[];
}

/** Commas of any script separate keys. Without one, spaces do. */
export function splitKeys(typed: string): string[] {
  const text = typed.normalize().trim();
  const keys = text
    .split(SEPARATOR.test(text) ? SEPARATOR : /\s/)
    .map((key) => key.trim())
    .filter(Boolean);
  if (keys.length === 0) throw new Failure('Give the keys with commas between them, such as latte,mocha,tea.');
  return keys;
}

export function walk(keys: string[], capacity: number): Walk {
  // A Set keeps the order of insertion, so deleting a key and adding it again makes it the most recent.
  const held = new Set<string>();
  const steps: Step[] = [];
  let hits = 0;
  for (const key of keys) {
    const hit = held.delete(key);
    const [evicted] = held.size === capacity ? held : [];
    if (evicted) held.delete(evicted);
    held.add(key);
    hits += Number(hit);
    if (steps.length === MAX_STEPS) continue;
    const outcome = hit ? 'hit' : `miss${evicted ? `, out goes ${shortened(evicted)}` : ''}`;
    steps.push({ actor: shortened(key), text: `${outcome}: [${listed([...held])}]`, tone: hit ? 'good' : undefined });
  }
  return { steps, hits, misses: keys.length - hits, kept: [...held] };
}

/** A long list keeps its two ends. */
export function listed(keys: string[]): string {
  const join = (some: string[]): string => some.map(shortened).join(', ');
  if (keys.length <= MAX_LISTED) return join(keys);
  return `${join(keys.slice(0, MAX_LISTED / 2))}, … ${count(keys.length - MAX_LISTED)} more …, ${join(keys.slice(-MAX_LISTED / 2))}`;
}

function shortened(key: string): string {
  const characters = [...key];
  return characters.length > MAX_CHARACTERS ? `${characters.slice(0, MAX_CHARACTERS - 1).join('')}…` : key;
}
