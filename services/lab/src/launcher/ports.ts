import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import getPort, { portNumbers } from 'get-port';
import { Failure } from '../failure.ts';
import type { Settings } from '../settings.ts';

/** Ports that are promised to a server, which may not be listening yet. */
const promised = new Set<number>();

/** Below the range that outgoing connections use, so that a server's port is still free when it restarts. */
export async function freePort(from = randomInt(20_000, 31_000)): Promise<number> {
  const port = await getPort({ host: '127.0.0.1', port: portNumbers(from, 32_000), exclude: promised });
  promised.add(port);
  return port;
}

export async function requirePublicPorts(settings: Settings): Promise<void> {
  const hosts = { API_PORT: settings.BIND_ADDRESS, CONSOLE_PORT: settings.BIND_ADDRESS, PROMETHEUS_PORT: '127.0.0.1' };
  // All are held at once, which also catches one port given for two of them.
  const probes = [];
  try {
    for (const [variable, host] of Object.entries(hosts)) {
      const port = settings[variable as keyof typeof hosts];
      promised.add(port);
      const probe = createServer().listen(port, host);
      probes.push(probe);
      await once(probe, 'listening').catch(({ code }: NodeJS.ErrnoException) => {
        if (code === 'EADDRNOTAVAIL')
          throw new Failure(`BIND_ADDRESS is ${host}, which is not an address of this machine.`);
        throw new Failure(
          `Port ${port} is ${code === 'EADDRINUSE' ? 'in use' : 'not allowed'}. Set ${variable} to a free one.`,
        );
      });
    }
  } finally {
    await Promise.all(probes.map((probe) => new Promise((resolve) => probe.close(resolve))));
  }
}
