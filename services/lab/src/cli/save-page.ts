import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { Failure } from '../failure.ts';
import { inCompose } from './lab-client.ts';

const FROM_COMPOSE =
  'To get it on your own machine: docker compose exec -T lab shelflife report --html - > report.html';

/** Writes a page to a file, and says where. The file "-" is stdout, and then there is nothing to say. */
export async function savePage(file: string, page: string): Promise<{ path: string; words: string } | undefined> {
  if (file === '-') return void process.stdout.write(page);
  const path = resolve(file);
  const hint = inCompose() ? ` That path is inside the lab's container.\n${FROM_COMPOSE}` : '';
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, page);
  } catch (error) {
    const { errno = 0, message } = error as NodeJS.ErrnoException;
    throw new Failure(`Could not write ${path}: ${getSystemErrorMap().get(errno)?.[1] ?? message}.${hint}`);
  }
  return { path, words: `Wrote ${path}.${hint}` };
}
