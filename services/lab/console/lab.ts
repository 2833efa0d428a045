// The browser's side of the lab's HTTP interface.
import { useEffect, useState } from 'preact/hooks';
import type { Report } from '../src/report.ts';
import type { RunEvent } from '../src/server/control-routes.ts';
import type { LabState } from '../src/server/view-routes.ts';

const POLL_MS = 1000;
const changes = new EventTarget();

export class NeedsToken extends Error {}

export const saveToken = (token: string): void => sessionStorage.setItem('token', token.trim());

/** Rejects with the problem's own words when the answer is not a success. */
export async function send(method: string, path: string, body?: object): Promise<Response> {
  const token = sessionStorage.getItem('token');
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { method, headers, body: body && JSON.stringify(body) });
  if (method !== 'GET') changes.dispatchEvent(new Event('change'));
  if (response.status === 401) throw new NeedsToken();
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

/** Runs a job in the lab. It goes on if this page is closed. */
export async function run(kind: string, options: object = {}): Promise<Report> {
  const lines = (await (await send('POST', `/api/runs/${kind}?keep`, options)).text()).trim().split('\n');
  const last: RunEvent = JSON.parse(lines.at(-1) as string);
  if ('report' in last) return last.report;
  throw new Error('error' in last ? last.error : 'The lab stopped before the run ended.');
}

/** The lab's state, every second and after every change. It keeps the last one while the lab does not answer. */
export function useLab(): { state?: LabState; lost: boolean } {
  const [lab, setLab] = useState<{ state?: LabState; lost: boolean }>({ lost: false });

  useEffect(() => {
    let [asked, shown] = [0, 0];
    async function poll(): Promise<void> {
      const turn = ++asked;
      const state: LabState | undefined = await fetch('/api/state', { signal: AbortSignal.timeout(4000) })
        .then((response) => (response.ok ? response.json() : undefined))
        .catch(() => undefined);
      if (turn < shown) return;
      shown = turn;
      setLab((before) => ({ state: state ?? before.state, lost: !state }));
    }
    void poll();
    const timer = setInterval(poll, POLL_MS);
    changes.addEventListener('change', poll);
    return () => {
      clearInterval(timer);
      changes.removeEventListener('change', poll);
    };
  }, []);
  return lab;
}

/** Does something for the user, and shows why if it fails. */
export type Act = (action: () => Promise<unknown>) => void;

export interface ViewProps {
  state: LabState;
  act: Act;
}
