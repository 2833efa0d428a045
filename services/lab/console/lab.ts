// The browser's side of the lab's HTTP interface.
import { useEffect, useState } from 'preact/hooks';
import type { SwitchChange } from '../../api/src/http/switch-routes.ts';
import type { LabState } from '../src/server/view-routes.ts';
import type { Address } from './address.ts';

const POLL_MS = 1000;
const PATIENCE_MS = 30_000;
const changes = new EventTarget();

/** A request that did not succeed, in words for people. */
export class Failed extends Error {
  /** 0 if no answer came. */
  readonly status: number;

  constructor(status = 0, detail = 'The lab did not answer.') {
    super(detail);
    this.status = status;
  }
}

export const saveToken = (token: string): void => sessionStorage.setItem('token', token.trim());

export function authorization(): Record<string, string> {
  const token = sessionStorage.getItem('token');
  return token ? { authorization: `Bearer ${token}` } : {};
}

const noAnswer = (): Promise<never> => Promise.reject(new Failed());

/** Rejects with `Failed` unless the answer is a success. */
export async function send(method: string, path: string, body?: object, headers?: object): Promise<Response> {
  const response = await fetch(path, {
    method,
    headers: { 'content-type': 'application/json', ...authorization(), ...headers },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(noAnswer);
  if (method !== 'GET') changes.dispatchEvent(new Event('change'));
  if (!response.ok) throw new Failed(response.status, (await bodyOf<{ detail: string }>(response)).detail);
  return response;
}

export const bodyOf = <T>(response: Response): Promise<T> => response.json().catch(noAnswer);

export const get = <T>(path: string): Promise<T> => send('GET', path).then(bodyOf<T>);

export const setSwitches = (change: SwitchChange): Promise<unknown> => send('PATCH', '/api/switches', change);

/** Compose publishes Grafana on the lab's own machine only. */
export const grafanaAt = ({ ports }: LabState, path = ''): string => `http://127.0.0.1:${ports.grafana}${path}`;

export interface Answer<T> {
  value?: T;
  error?: Failed;
}

/**
 * What `ask` gives about `subject`. It asks again when `version` changes, showing the last answer meanwhile, and after
 * an outage. An answer that comes once something else has been asked is dropped.
 */
export function useAnswer<T>(subject: string, ask: () => Promise<T | undefined>, version?: unknown): Answer<T> {
  const [answer, setAnswer] = useState<Answer<T> & { subject: string }>();
  useEffect(() => {
    let wanted = true;
    function attempt(): void {
      if (!wanted) return;
      ask().then(
        (value) => wanted && setAnswer({ subject, value }),
        (error: Failed) => {
          if (wanted) setAnswer({ subject, error });
          if (error.status === 0 || error.status >= 500) setTimeout(attempt, 2 * POLL_MS);
        },
      );
    }
    attempt();
    return () => (wanted = false);
  }, [subject, version]);
  return answer?.subject === subject ? answer : {};
}

const UNKNOWN = { switches: null, gatewayUp: null, readings: null, alerts: null, run: null, faults: [] };

/** The lab's state, every second and after every change. While the lab does not answer, what it reports is unknown. */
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
      setLab((before) => ({ state: state ?? (before.state && { ...before.state, ...UNKNOWN }), lost: !state }));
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

/** Does something for the user, and shows why if it fails. It is done again once a missing token has been given. */
export type Act = (action: () => Promise<unknown>) => void;

export interface ViewProps {
  state: LabState;
  address: Address;
  act: Act;
  start(kind: string, options: object, onStarted?: (id: string) => void): void;
  /** Ends the current run, through either of the routes that do. */
  stop(path: '/api/stop' | '/api/reset', body?: object): void;
}
