import * as is from './settings.ts';
import { STAGE_NAMES } from './switches/switches.ts';

/** The variables that `shelflife up` and compose pass through to every instance. */
export const TUNABLES = {
  STAGE: is.oneOf(STAGE_NAMES)({ default: 'cached' }),
  TTL_SECONDS: is.whole(1, 86_400)({ default: 300 }),
  CACHE_NODES: is.whole(1, 64)({ default: 1 }),
  MEMORY_CACHE_MB: is.whole(1, 65_536)({ default: 80 }),
  POOL_SIZE: is.whole(1, 1000)({ default: 10 }),
  SLOW_REQUEST_MS: is.whole(0, 60_000)({ default: 500 }),
  LOG_LEVEL: is.oneOf(['debug', 'info', 'warn', 'error', 'silent'])({ default: 'info' }),
  ADMIN_TOKEN: is.token({ default: undefined }),
};

const SETTINGS = {
  ...TUNABLES,
  /** Made-up products go only into the database of someone who asks for them, as both launchers do. */
  CATALOG_SIZE: is.catalogSize({ default: 0 }),
  HOST: is.address({ default: '127.0.0.1' }),
  PORT: is.whole(0, 65_535)({ default: 8480 }),
  /** Where users reach the service, when a container or a proxy stands between them and HOST. */
  BIND_ADDRESS: is.ip({ default: undefined }),
  ALLOWED_HOSTS: is.list({ default: undefined }),
  DATABASE_URL: is.postgresUrl(),
  REPLICA_URL: is.postgresUrl({ default: undefined }),
  REDIS_URL: is.redisUrls(),
  REDIS_CLUSTER: is.onOff({ default: false }),
};

export type Config = ReturnType<typeof is.readSettings<typeof SETTINGS>>;

export function readConfig(env: NodeJS.ProcessEnv): Config {
  const config = is.readSettings(env, SETTINGS);
  const { BIND_ADDRESS, HOST, ADMIN_TOKEN, CACHE_NODES, REDIS_CLUSTER, REDIS_URL } = config;
  is.requireTokenBeyondLoopback(BIND_ADDRESS ? 'BIND_ADDRESS' : 'HOST', BIND_ADDRESS ?? HOST, ADMIN_TOKEN);
  if (REDIS_CLUSTER && CACHE_NODES > 1) {
    throw new is.SettingsError('CACHE_NODES must be 1 with REDIS_CLUSTER, which spreads the pages by itself.');
  }
  if (CACHE_NODES > REDIS_URL.length) {
    throw new is.SettingsError(`CACHE_NODES is ${CACHE_NODES}, but REDIS_URL lists only ${REDIS_URL.length}.`);
  }
  return config;
}
