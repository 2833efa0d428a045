import { isIPv6 } from 'node:net';
import type { Settings } from '../settings.ts';

export const hostAndPort = (host: string, port: number): string => `${isIPv6(host) ? `[${host}]` : host}:${port}`;

/** The URL, from this machine, of a server that listens on `host`. */
export function urlOf(host: string, port: number): string {
  return `http://${hostAndPort({ '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host, port)}`;
}

/** The last words of a start, with or without Docker. The console comes last, where the eye is. */
export function welcome(settings: Settings, grafanaPort?: number): string {
  const api = urlOf(settings.BIND_ADDRESS, settings.API_PORT);
  const places = {
    'A product page': `${api}/products/1`,
    'API reference': `${api}/docs`,
    Prometheus: urlOf('127.0.0.1', settings.PROMETHEUS_PORT),
    ...(grafanaPort && { Grafana: urlOf('127.0.0.1', grafanaPort) }),
    Console: urlOf(settings.BIND_ADDRESS, settings.CONSOLE_PORT),
  };
  return [
    `Shelflife is up.${settings.DEMO ? ' The demo is playing: open the console to watch it.' : ''}`,
    ...Object.entries(places).map(([name, url]) => `  ${name.padEnd(16)}${url}`),
  ].join('\n');
}
