import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent, request } from 'undici';
import { Child, type Program } from './child.ts';

export type Passwords = Record<'postgres' | 'api' | 'replication' | 'redis', string>;

/** A home folder with the servers that run in it. */
export class Site {
  readonly home: string;
  readonly passwords: Passwords;
  readonly children: Child[] = [];
  onChange = (): void => {};
  #stopping = false;

  constructor(home: string) {
    this.home = home;
    mkdirSync(home, { recursive: true });
    const path = join(home, 'passwords.json');
    if (!existsSync(path)) {
      const fresh = ['postgres', 'api', 'replication', 'redis'].map((name) => [name, randomBytes(16).toString('hex')]);
      writeFileSync(path, JSON.stringify(Object.fromEntries(fresh)), { mode: 0o600 });
    }
    this.passwords = JSON.parse(readFileSync(path, 'utf8'));
  }

  /** A folder in the home that only its owner can enter. */
  folder(...parts: string[]): string {
    const path = join(this.home, ...parts);
    mkdirSync(path, { recursive: true, mode: 0o700 });
    return path;
  }

  add(program: Omit<Program, 'logPath'>): Child {
    if (this.#stopping) throw new Error('The stack is stopping.');
    const child = new Child({ ...program, logPath: join(this.folder('logs'), `${program.name}.log`) }, () =>
      this.onChange(),
    );
    this.children.push(child);
    return child;
  }

  /** The last added stops first. Servers of one kind, such as api-1 and api-2, stop together. */
  async stop(): Promise<void> {
    this.#stopping = true;
    const kindOf = ({ program }: Child): string => program.name.replace(/-\d+$/, '');
    for (const kind of new Set(this.children.toReversed().map(kindOf)))
      await Promise.all(this.children.filter((child) => kindOf(child) === kind).map((child) => child.stop()));
  }
}

/** Not the global one, which Node may send through the user's proxy. */
const direct = new Agent();

export async function answers(url: string): Promise<boolean> {
  const { statusCode, body } = await request(url, { dispatcher: direct, signal: AbortSignal.timeout(2000) });
  await body.dump();
  return statusCode < 300;
}
