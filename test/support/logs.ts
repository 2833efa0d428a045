import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { readLog } from '../../services/lab/src/traffic/log/read.ts';
import { sizes, ttls } from '../../services/lab/src/traffic/options.ts';
import { predictFrom } from '../../services/lab/src/traffic/prediction.ts';

const folder = mkdtempSync(join(tmpdir(), 'shelflife-test-'));
after(() => rmSync(folder, { recursive: true }));
let files = 0;

/** 13 March 2024, 23:59:30 UTC, so that a short log crosses midnight. */
export const START = 1_710_374_370;

export function saved(content) {
  const path = join(folder, `${++files}.log`);
  writeFileSync(path, Array.isArray(content) ? `${content.join('\n')}\n` : content);
  return path;
}

export function commonLine({ at = 0, method = 'GET', url, status = 200, bytes = 100 }) {
  const [, day, month, year, clock] = new Date((START + at) * 1000).toUTCString().split(' ');
  return `192.0.2.1 - - [${day}/${month}/${year}:${clock} +0000] "${method} ${url} HTTP/1.1" ${status} ${bytes}`;
}

/** What `predict --log` works out for these files' contents. */
export async function predicted(contents, { ttl = undefined, size = undefined, ...options } = {}) {
  const trace = await readLog(contents.map(saved), options);
  try {
    return predictFrom(trace, { ttls: ttl && ttls(ttl), sizes: size && sizes(size) });
  } finally {
    trace.close();
  }
}
