import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readConfig } from '../../services/api/src/config.ts';
import { readLabSettings } from '../../services/lab/src/settings.ts';

const REQUIRED = { DATABASE_URL: 'postgres://u:p@db/shop', REDIS_URL: 'redis://one' };

test('an error names the variable, and never repeats a secret', () => {
  for (const [name, value] of Object.entries({
    DATABASE_URL: 'mysql://u:secret@db',
    REDIS_URL: '',
    PORT: '80a',
    CATALOG_SIZE: '50.000',
    STAGE: 'fast',
    CACHE_NODES: '2',
    ADMIN_TOKEN: 'secret',
    HOST: '0.0.0.0',
    BIND_ADDRESS: 'localhost',
  })) {
    assert.throws(
      () => readConfig({ ...REQUIRED, [name]: value }),
      ({ message }) => message.includes(name) && !message.includes('secret'),
    );
  }
});

test('publishing needs a token, and a container that publishes on loopback does not', () => {
  assert.throws(() => readConfig({ ...REQUIRED, HOST: '0.0.0.0', BIND_ADDRESS: '::' }), /ADMIN_TOKEN is required/);
  assert.equal(readConfig({ ...REQUIRED, HOST: '0.0.0.0', BIND_ADDRESS: '127.0.0.1' }).ADMIN_TOKEN, undefined);
});

test('case, space, line endings and empty values make no difference', () => {
  const config = readConfig({
    ...REQUIRED,
    STAGE: ' Tuned\r',
    PORT: '',
    REDIS_URL: 'redis://one, rediss://two',
    REDIS_CLUSTER: 'TRUE',
  });
  assert.deepEqual(
    [config.STAGE, config.PORT, config.REDIS_URL, config.REDIS_CLUSTER],
    ['tuned', 8480, ['redis://one', 'rediss://two'], true],
  );
});

test('the API alone makes up no products, and the launcher asks for them', () => {
  assert.deepEqual([readConfig(REQUIRED).CATALOG_SIZE, readLabSettings({}).CATALOG_SIZE], [0, 50_000]);
});
