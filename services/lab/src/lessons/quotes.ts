import { readFileSync } from 'node:fs';
import { inPackage } from '../paths.ts';
import type { Block } from '../report.ts';
import type { LessonName } from './list.ts';

/** The code that each lesson ends with: the paragraph, from blank line to blank line, that holds the phrase. */
export const QUOTES: Record<LessonName, [path: string, phrase: string]> = {
  lru: ['cache/memory.ts', 'new LRUCache'],
  'replica-lag': ['services/api/src/catalog/search.ts', 'function hasReplayed'],
  ring: ['cache/redis/ring.ts', 'return (key) =>'],
  lock: ['cache/redis/scripts.ts', 'const TAKE'],
  fencing: ['services/api/src/catalog/migrations/010.do.writes.sql', 'FUNCTION buy_product'],
  stampede: ['cache/flights.ts', 'function join'],
  'stale-fill': ['cache/read-path.ts', 'function fromRedis'],
};

export function quote(lesson: LessonName): Block {
  const [path, phrase] = QUOTES[lesson];
  const code = readFileSync(inPackage(path), 'utf8');
  const source = code.split('\n\n').find((paragraph) => paragraph.includes(phrase));
  if (!source) throw new Error(`${path} no longer holds "${phrase}".`);
  const line = code.slice(0, code.indexOf(source)).split('\n').length;
  return { kind: 'code', title: `${path}:${line}`, source: source.trimEnd() };
}
