import { chownSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import { inPackage } from '../paths.ts';
import type { Child } from './child.ts';
import { freePort } from './ports.ts';
import type { Site } from './site.ts';
import { postgresUser } from './tools.ts';

export interface Postgres {
  child: Child;
  adminUrl: string;
  /** As the API's role, which owns the database and is not a superuser. */
  apiUrl: string;
}

/** The major version that made the data in this home, if there is any. */
export function dataVersion(home: string): number | undefined {
  const path = join(home, 'postgres/primary/PG_VERSION');
  return existsSync(path) ? Number(readFileSync(path, 'utf8')) : undefined;
}

export async function addPostgres(site: Site, program: string): Promise<{ primary: Postgres; replica: Postgres }> {
  // This process goes on to talk to these servers, and its driver would take PGSSLMODE and the like as meant for them.
  for (const name of Object.keys(process.env)) if (name.startsWith('PG')) delete process.env[name];
  const user = await postgresUser();
  const folder = site.folder('postgres');
  // Copies, because Postgres's user may be unable to read the checkout.
  const scripts = readdirSync(inPackage('infra/postgres'));
  for (const name of scripts) writeFileSync(join(folder, name), readFileSync(inPackage('infra/postgres', name)));
  for (const name of ['.', ...scripts]) chownSync(join(folder, name), user.uid ?? -1, user.gid ?? -1);

  // If that user cannot pass through the folders above, it comes in by a descriptor that root has opened for it.
  const { failed: shutOut } = await execa('test', ['-w', folder], { ...user, cwd: '/', reject: false });
  const base = shutOut ? '/proc/self/fd/3' : folder;
  const ports = { primary: await freePort(), replica: await freePort() };
  const { passwords } = site;

  function add(role: 'primary' | 'replica'): Postgres {
    const port = String(ports[role]);
    const child = site.add({
      name: role,
      command: ['sh', join(base, 'start.sh'), role],
      ...user,
      openFolder: shutOut ? folder : undefined,
      env: {
        PATH: [dirname(program), '/usr/bin', '/bin', process.env.PATH].join(delimiter),
        LC_ALL: 'C',
        PGDATA: join(base, role),
        PGPORT: port,
        LISTEN_ADDRESSES: '127.0.0.1',
        POSTGRES_PASSWORD: passwords.postgres,
        API_PASSWORD: passwords.api,
        REPLICATION_PASSWORD: passwords.replication,
        PRIMARY_HOST: '127.0.0.1',
        PRIMARY_PORT: String(ports.primary),
      },
      isReady: () =>
        execa(join(dirname(program), 'pg_isready'), ['--host=127.0.0.1', `--port=${port}`, '--username=postgres']),
    });
    const urlAs = (name: string, password: string): string =>
      `postgres://${name}:${password}@127.0.0.1:${port}/shelflife`;
    return { child, adminUrl: urlAs('postgres', passwords.postgres), apiUrl: urlAs('shelflife', passwords.api) };
  }

  return { primary: add('primary'), replica: add('replica') };
}
