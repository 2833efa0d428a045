// Virtual users share nothing. Under the lab, they report each read and write, and its judge compares them all.
// In plain k6, each can only compare its reads with its own writes.
import type { Response } from 'k6/http';
import { Counter } from 'k6/metrics';
import { cannotJudge, tell, UNDER_LAB } from './lab.ts';

const staleReads = new Counter('stale_reads');
const judgedReads = new Counter('judged_reads');

export const FRESH: Record<string, string[]> = UNDER_LAB
  ? {}
  : { stale_reads: ['count==0'], judged_reads: ['count>0'] };

/** The versions that this virtual user has had acknowledged. */
const written = new Map<number, number>();

/** From the ETag, because parsing every page would make k6 the bottleneck. */
export function taggedVersion({ headers, url }: Response): number {
  const version = /^(?:W\/)?"[^-"]+-(\d+)(?:-[^"]*)?"$/.exec(headers.Etag ?? '')?.[1];
  if (version) return Number(version);
  const found = headers.Etag ? `the ETag ${headers.Etag.slice(0, 100)}` : 'no ETag';
  return cannotJudge(`${url} has ${found}, and freshness is read from an ETag like "EPOCH-VERSION-…"`);
}

export function statedVersion(response: Response): number {
  try {
    const version = response.json('version');
    if (Number.isSafeInteger(version)) return version as number;
  } catch {} // Not JSON, which has the same remedy.
  return cannotJudge(`the answer to ${response.request.method} ${response.url} is not JSON with a whole "version"`);
}

export function noteWrite(id: number, acknowledgement: Response): void {
  const version = statedVersion(acknowledgement);
  if (UNDER_LAB) tell('write', id, version, Date.now());
  else written.set(id, version);
}

export function judgeRead(id: number, page: Response, beganAt: number): void {
  const version = taggedVersion(page);
  tell('read', id, version, beganAt);
  const due = written.get(id);
  if (due === undefined) return;
  judgedReads.add(1);
  staleReads.add(Number(version < due));
}
