// The API instances, and the two servers in front of them that take compose's own configs with local addresses.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { Failure } from '../failure.ts';
import { inPackage } from '../paths.ts';
import type { Settings } from '../settings.ts';
import { hostAndPort, urlOf } from './addresses.ts';
import type { Child } from './child.ts';
import { isRoot } from './home.ts';
import { freePort } from './ports.ts';
import { answers, type Site } from './site.ts';

export interface HttpServer {
  child: Child;
  url: string;
}

/** Without these, V8 lets garbage add half again to an instance's memory. The Dockerfile passes them too. */
export const HEAP_FLAGS = ['--max-semi-space-size=16', '--heap-growing-percent=60'];

/** `node` holds the arguments of a Node program that takes the API's settings. */
export async function addApi(
  site: Site,
  name: string,
  env: NodeJS.ProcessEnv,
  node = [inPackage('dist/services/api/src/main.js')],
): Promise<HttpServer> {
  const port = await freePort();
  const url = urlOf('127.0.0.1', port);
  const child = site.add({
    name,
    command: [process.execPath, ...HEAP_FLAGS, ...node],
    env: { ...env, NODE_ENV: 'production', HOST: '127.0.0.1', PORT: String(port) },
    isReady: () => answers(`${url}/readyz`),
  });
  return { child, url };
}

/** `adapt` may change the config further. */
export function addGateway(
  site: Site,
  program: string,
  host: string,
  port: number,
  api: string[],
  adapt = (config: string): string => config,
): HttpServer {
  const folder = site.folder('nginx');
  const config = localized('infra/nginx/nginx.conf', [
    [/resolver .*;/, () => ''],
    [
      /server api-1:8480 (.*) resolve;\n.*;/,
      (_, options) => api.map((url) => `server ${new URL(url).host} ${options};`).join('\n'),
    ],
    [/0\.0\.0\.0:8480/, () => hostAndPort(host, port)],
  ]);
  // Started by root, nginx gives its workers to nobody, whose group has different names on different systems.
  const user = isRoot ? `user nobody ${execaSync('id', ['-gn', 'nobody']).stdout};\n` : '';
  writeFileSync(join(folder, 'nginx.conf'), adapt(user + config));
  const url = urlOf(host, port);
  const command: [string, ...string[]] = [program, '-p', `${folder}/`, '-e', 'stderr', '-c', 'nginx.conf'];
  return { url, child: site.add({ name: 'gateway', command, env: {}, isReady: () => answers(`${url}/healthz`) }) };
}

export function addPrometheus(site: Site, program: string, settings: Settings, api: string[]): HttpServer {
  const folder = site.folder('prometheus');
  const targets = (urls: string[]): string => JSON.stringify(urls.map((url) => new URL(url).host));
  const config = localized('infra/prometheus/prometheus.yml', [
    [/\[.api-1:.*\]/, () => targets(api)],
    [/\[.lab:.*\]/, () => targets([urlOf(settings.BIND_ADDRESS, settings.CONSOLE_PORT)])],
  ]);
  cpSync(inPackage('infra/prometheus'), folder, { recursive: true });
  writeFileSync(join(folder, 'prometheus.yml'), config);
  const url = urlOf('127.0.0.1', settings.PROMETHEUS_PORT);
  const flags = [
    `--web.listen-address=${new URL(url).host}`,
    '--web.enable-remote-write-receiver',
    '--storage.tsdb.retention.time=2d',
    '--log.level=warn',
  ];
  return {
    url,
    child: site.add({
      name: 'prometheus',
      command: [program, ...flags],
      cwd: folder,
      env: {},
      isReady: () => answers(`${url}/-/ready`),
    }),
  };
}

function localized(file: string, swaps: [RegExp, (...found: string[]) => string][]): string {
  return swaps.reduce(
    (config, [address, local]) => {
      if (!address.test(config))
        throw new Failure(`${file} has no line that matches ${address}, so it cannot be run without Docker.`);
      return config.replace(address, local);
    },
    readFileSync(inPackage(file), 'utf8'),
  );
}
