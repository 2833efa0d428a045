import { type IncomingMessage, request } from 'node:http';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { Failure } from '../failure.ts';
import { homeOf, isAlive, type RunRecord, readRecord } from '../launcher/home.ts';
import type { Report } from '../report.ts';
import type { Progress } from '../run/run.ts';
import type { RunEvent } from '../server/control-routes.ts';
import { progressPrinter } from './print.ts';

export type Found = NonNullable<RunRecord['ready']>;

/** The running stack: compose's, inside its lab container, or the one in SHELFLIFE_HOME. */
export async function findStack(): Promise<Found | undefined> {
  const { env } = process;
  if (env.GATEWAY_URL && env.API_URLS) {
    return {
      topology: (await import('../topology.ts')).composeTopology(env),
      k6: 'k6',
      adminToken: env.ADMIN_TOKEN?.trim(),
    };
  }
  const record = readRecord(homeOf(env));
  return record && isAlive(record.supervisor) ? record.ready : undefined;
}

export async function requireStack(): Promise<Found> {
  const found = await findStack();
  if (found) return found;
  throw new Failure(
    'Shelflife is not running. Start it with "npm start" or "shelflife up". With compose, use "docker compose exec lab shelflife …".',
  );
}

export async function callLab<T>(method: string, path: string, body?: object): Promise<T> {
  return json(await open(method, path, body)) as Promise<T>;
}

/** Runs a job in the lab and prints its progress. Ending this process, or `signal`, ends the job. */
export async function runInLab(
  kind: string,
  options: object,
  onProgress?: (progress: Progress) => void,
  signal?: AbortSignal,
): Promise<Report> {
  const response = await open('POST', `/api/runs/${kind}`, options, signal);
  const printer = progressPrinter();
  const lines = createInterface({ input: response });
  response.on('error', () => lines.close());
  try {
    for await (const line of lines) {
      const event: RunEvent = JSON.parse(line);
      if ('report' in event) return event.report;
      if ('error' in event) throw new Failure(event.error);
      (onProgress ?? printer.show)(event.progress);
    }
  } catch (error) {
    if (error instanceof Failure) throw error;
  } finally {
    printer.end();
  }
  throw new Failure('The lab stopped before the run ended.');
}

/** Runs `work` in this process while it has the lab's turn. `work` is told when the lab is asked to stop. */
export async function withLabTurn<T>(
  name: string,
  needsQuiet: boolean,
  work: (stopped: AbortSignal) => Promise<T>,
): Promise<T> {
  const [stopped, finished] = [new AbortController(), new AbortController()];
  await new Promise((resolve, reject) => {
    runInLab('outside', { name, needsQuiet }, resolve, finished.signal).catch((error) => {
      stopped.abort(error);
      reject(error);
    });
  });
  return work(stopped.signal).finally(() => finished.abort());
}

async function open(method: string, path: string, body?: object, signal?: AbortSignal): Promise<IncomingMessage> {
  const { topology, adminToken } = await requireStack();
  const headers = { 'content-type': 'application/json', ...(adminToken && { authorization: `Bearer ${adminToken}` }) };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(`${topology.console}${path}`, { method, headers, signal, agent: false }, resolve)
      .on('error', (error) => reject(new Failure(`The lab at ${topology.console} does not answer: ${error.message}`)))
      .end(body && JSON.stringify(body));
  });
  if (response.statusCode === 200) return response;
  throw new Failure(((await json(response)) as { detail: string }).detail);
}
