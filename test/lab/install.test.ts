import assert from 'node:assert/strict';
import { mkdirSync, mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { install } from '../../services/lab/src/launcher/install.ts';
import { until } from '../../services/lab/src/until.ts';

test('two first starts at once take turns, and the second adds to what the first made', async () => {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'shelflife-'));
  const [prefix, calls, go] = ['tools', 'calls', 'go'].map((name) => join(folder.path, name));
  const script = `#!/bin/sh\necho $1 >>${calls}\ntimeout 30 sh -c 'until [ -e ${go} ]; do sleep 0.01; done'`;
  writeFileSync(join(folder.path, 'micromamba'), script, { mode: 0o755 });
  Object.assign(process.env, { PATH: folder.path + delimiter + process.env.PATH, TMPDIR: folder.path });

  const first = install(['nginx'], prefix, () => {});
  await until('the first install', () => readFileSync(calls, 'utf8'));
  const { promise: said, resolve: say } = Promise.withResolvers();
  const second = install(['redis-server'], prefix, say);
  await said;
  mkdirSync(join(prefix, 'conda-meta'), { recursive: true });
  writeFileSync(go, '');

  await Promise.all([first, second]);
  assert.equal(readFileSync(calls, 'utf8'), 'create\ninstall\n');
});
