import type { JSX } from 'preact';
import { useCallback, useState } from 'preact/hooks';
import { bodyOf, send } from '../lab.ts';

interface Trace {
  request: string;
  source: string;
  ms: string;
  queries?: string;
}

/** Calls the shop's API. `request` says what for, in words. */
export type Call = <T>(request: string, method: string, path: string, body?: object, headers?: object) => Promise<T>;

const ANSWERED_BY: Record<string, string> = {
  memory: 'Memory',
  redis: 'Redis',
  shared: 'A shared load',
  replica: 'Replica',
  primary: 'Primary',
  write: 'Primary',
};

/** Notes what the Server-Timing header of each call says. */
export function useTraces(): { call: Call; traces: Trace[] } {
  const [traces, setTraces] = useState<Trace[]>([]);
  const call: Call = useCallback(async (request, method, path, body, headers) => {
    const response = await send(method, `/shop${path}`, body, headers);
    const [, source = '', ms = '', queries] =
      /^(\w+);dur=([\d.]+)(?:, queries;desc=(\d+))?/.exec(response.headers.get('server-timing') ?? '') ?? [];
    setTraces((before) => [{ request, source, ms, queries }, ...before].slice(0, 7));
    return bodyOf(response);
  }, []);
  return { call, traces };
}

export function Traces({ traces }: { traces: Trace[] }): JSX.Element[] {
  return traces.map(({ request, source, ms, queries }, n) => (
    <p key={n} class={`trace ${source}`}>
      <small>{request}</small>
      <b>{ANSWERED_BY[source]}</b> {Number(ms).toFixed(Number(ms) < 1 ? 2 : 1)} ms
      {queries && `, ${queries} ${queries === '1' ? 'query' : 'queries'}`}
    </p>
  ));
}
