import * as is from '../../api/src/settings.ts';

export interface Server {
  url: string;
  /** Null in compose, and while the process is down. */
  pid: number | null;
}

/** Where everything is. The database URLs carry full rights, so this never leaves the machine or the container. */
export interface Topology {
  gateway: string;
  console: string;
  prometheus: string;
  primary: string;
  replica: string;
  api: Server[];
  redis: Server[];
}

export const COMPOSE_LAB_PORT = 8481;

export function composeTopology(env: NodeJS.ProcessEnv): Topology {
  const settings = is.readSettings(env, {
    GATEWAY_URL: is.url(/^http:$/, 'http://gateway:8480')(),
    PROMETHEUS_URL: is.url(/^http:$/, 'http://prometheus:9090')(),
    API_URLS: is.urls(/^http:$/, 'http://api-1:8480')(),
    PRIMARY_URL: is.postgresUrl(),
    REPLICA_URL: is.postgresUrl(),
    REDIS_URL: is.redisUrls(),
  });
  const servers = (urls: string[]): Server[] => urls.map((url) => ({ url, pid: null }));
  return {
    gateway: settings.GATEWAY_URL,
    console: `http://127.0.0.1:${COMPOSE_LAB_PORT}`,
    prometheus: settings.PROMETHEUS_URL,
    primary: settings.PRIMARY_URL,
    replica: settings.REPLICA_URL,
    api: servers(settings.API_URLS),
    redis: servers(settings.REDIS_URL),
  };
}
