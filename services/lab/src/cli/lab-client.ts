import { type IncomingMessage, request } from 'node:http';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { Failure } from '../failure.ts';
import { homeOf, isAlive, type RunRecord, readRecord } from '../launcher/home.ts';
import { whyNoLab } from '../launcher/status.ts';
import type { Report } from '../report.ts';
import type { RunEvent } from '../run/saved.ts';
import { onInterrupt } from './interrupt.ts';
import { progressPrinter, say } from './print.ts';

export type Found = NonNullable<RunRecord['ready']>;

export const inCompose = (): boolean => Boolean(process.env.GATEWAY_URL && process.env.API_URLS);

/** The running stack: compose's, inside its lab container, or the one in SHELFLIFE_HOME. */
export async function findStack(): Promise<Found | undefined> {
  const { env } = process;
  if (inCompose()) {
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
  throw new Failure(whyNoLab(homeOf(process.env)));
}

export async function callLab<T>(method: string, path: string, body?: object, signal?: AbortSignal): Promise<T> {
  return json(await open(method, path, body, signal)) as Promise<T>;
}

/** Starts a run, and gives its events until it ends or the lab goes away. Ending this process ends the run. */
export async function* runEvents(kind: string, options: object, signal?: AbortSignal): AsyncGenerator<RunEvent> {
  const response = await open('POST', `/api/runs/${kind}`, options, signal);
  const lines = createInterface({ input: response });
  response.on('error', () => lines.close());
  try {
    for await (const line of lines) {
      const event: RunEvent = JSON.parse(line);
      if ('started' in event && event.started.replaces) say(`Stopping "${event.started.replaces.name}" first.`);
      yield event;
    }
  } catch {
    // The caller sees that no run ended.
  }
}

/** Runs a job in the lab and prints its progress. Ctrl-C stops it, with the figures so far. */
export async function runInLab(kind: string, options: object): Promise<Report> {
  const printer = progressPrinter();
  let ignoreInterrupts = (): void => {};
  try {
    for await (const event of runEvents(kind, options)) {
      if ('started' in event)
        ignoreInterrupts = onInterrupt(() => callLab('POST', '/api/stop', { id: event.started.id }).catch(() => {}));
      if ('progress' in event) printer.show(event.progress);
      if ('ended' in event) {
        saySaved(event.ended.id);
        return event.ended.report;
      }
    }
  } finally {
    ignoreInterrupts();
    printer.end();
  }
  throw new Failure('The lab stopped before the run ended.');
}

export const saySaved = (id: string): void => say(`Saved as run ${id}.`);

async function open(method: string, path: string, body?: object, signal?: AbortSignal): Promise<IncomingMessage> {
  const { topology, adminToken } = await requireStack();
  const headers = { 'content-type': 'application/json', ...(adminToken && { authorization: `Bearer ${adminToken}` }) };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(`${topology.console}${path}`, { method, headers, signal, agent: false }, resolve)
      .on('error', () => reject(new Failure(`The lab at ${topology.console} does not answer.`)))
      .end(body && JSON.stringify(body));
  });
  if (response.statusCode === 200) return response;
  throw new Failure(((await json(response)) as { detail: string }).detail);
}
