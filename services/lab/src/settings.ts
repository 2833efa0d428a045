import { TUNABLES } from '../../api/src/config.ts';
import * as is from '../../api/src/settings.ts';

const cores = is.setting('a number of cores from 0.01 to 256, such as 0.5', (text) => {
  const value = Number(text.replace(/^0,/, '0.'));
  return value >= 0.01 && value <= 256 ? value : undefined;
});

const SETTINGS = {
  ...TUNABLES,
  CATALOG_SIZE: is.catalogSize({ default: 50_000 }),
  BIND_ADDRESS: is.ip({ default: '127.0.0.1' }),
  ALLOWED_HOSTS: is.list({ default: undefined }),
  API_PORT: is.port({ default: 8480 }),
  CONSOLE_PORT: is.port({ default: 8481 }),
  PROMETHEUS_PORT: is.port({ default: 8483 }),
  DB_CPU_BUDGET: cores({ default: 0.5 }),
  DEMO: is.onOff({ default: true }),
  API_INSTANCES: is.whole(1, 16)({ default: 2 }),
  REDIS_CLUSTER: is.onOff({ default: false }),
};

export type Settings = ReturnType<typeof is.readSettings<typeof SETTINGS>>;

export function readLabSettings(env: NodeJS.ProcessEnv): Settings {
  const settings = is.readSettings(env, SETTINGS);
  is.requireTokenBeyondLoopback('BIND_ADDRESS', settings.BIND_ADDRESS, settings.ADMIN_TOKEN);
  return settings;
}
