// `predict --log` for the console. The command itself does the work, in a process of its own, so that neither a large log
// nor a slow pattern can hold up the lab.
import { randomUUID } from 'node:crypto';
import { open, unlink } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { Type } from 'typebox';
import { Problem } from '../../../api/src/http/problems.ts';
import type { App } from '../../../api/src/http/server.ts';
import { inPackage } from '../paths.ts';
import type { Report } from '../report.ts';
import { describe } from '../traffic/describe.ts';

const MAX_GB = 2;
const MAX_MINUTES = 10;
const MAX_AT_ONCE = 2;

const FIELDS = ['urlField', 'methodField', 'statusField', 'bytesField', 'timeField'];
const OPTIONS = ['ttl', 'cacheSize', 'rate', 'key', 'format', 'timeFormat', ...FIELDS];
const typed = Type.Optional(Type.String({ maxLength: 1000, pattern: '^[^\\u0000]*$' }));
const querystring = Type.Object(Object.fromEntries(OPTIONS.map((name) => [name, typed])), {
  additionalProperties: false,
});

export async function trafficRoutes(app: App): Promise<void> {
  let running = 0;
  // The body is a file of any type, and the route reads it as it comes.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_request, _body, done) => done(null));

  app.post('/api/traffic', { schema: { querystring } }, async ({ raw, query }, reply) => {
    if (running === MAX_AT_ONCE) throw new Problem(429, 'The lab is busy with other logs. Try again in a moment.');
    const flags = Object.entries(query).flatMap(([name, value]) =>
      value ? [`--${name.replace(/[A-Z]/, (capital) => `-${capital.toLowerCase()}`)}=${value}`] : [],
    );
    const caller = new AbortController();
    reply.raw.on('close', () => caller.abort());
    running++;
    return predict(raw, flags, caller.signal).finally(() => running--);
  });
}

async function predict(upload: IncomingMessage, flags: string[], signal: AbortSignal): Promise<Report> {
  const tooLarge = new Problem(413, `The console takes up to ${MAX_GB} GB. Use gzip, or "shelflife predict --log".`);
  if (Number(upload.headers['content-length']) > MAX_GB * 1e9) throw tooLarge;

  // It goes to disk first, since a request has less time to arrive than a large log takes to read.
  const path = join(tmpdir(), `shelflife-${randomUUID()}`);
  const file = await open(path, 'wx+', 0o600);
  try {
    await unlink(path);
    let size = 0;
    for await (const chunk of upload.iterator({ destroyOnReturn: false })) {
      size += chunk.length;
      if (size > MAX_GB * 1e9) throw tooLarge;
      await file.appendFile(chunk);
    }
    const { stdout, stderr, timedOut } = await execa(
      process.execPath,
      [inPackage('bin/shelflife.js'), 'predict', '--json', '--log=-', ...flags],
      {
        input: file.createReadStream({ start: 0 }),
        cancelSignal: signal,
        timeout: MAX_MINUTES * 60_000,
        reject: false,
      },
    );
    if (timedOut)
      throw new Problem(422, `The log took more than ${MAX_MINUTES} minutes. Use "shelflife predict --log".`);
    const { ok, error, ...prediction } = JSON.parse(stdout || '{}');
    if (!ok)
      throw new Problem(422, error ?? (/^error: (.*)/m.exec(stderr)?.[1] || 'The replay ended before its result.'));
    return describe(prediction);
  } catch (error) {
    throw upload.readableAborted ? new Problem(400, 'The upload was cut short.') : error;
  } finally {
    await file.close();
  }
}
