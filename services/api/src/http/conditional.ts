// Entity tags and conditional requests, by RFC 9110 sections 8.8.3 and 13.
// Pages have no Last-Modified date and no ranges, so the conditions on those are ignored, as it requires.
import type { IncomingHttpHeaders } from 'node:http';
import type { Preconditions } from '../catalog/change.ts';
import type { Stamp } from '../freshness/freshness.ts';

const GZIP = '-gzip';

/** Strong, so each encoding has its own. */
export function etagOf({ epoch, version }: Stamp, gzip: boolean): string {
  return `"${epoch}-${version}${gzip ? GZIP : ''}"`;
}

/** The status that the conditions of a GET or HEAD call for, given the current tag. */
export function statusFor(headers: IncomingHttpHeaders, etag: string): 200 | 304 | 412 {
  const { 'if-match': ifMatch, 'if-none-match': ifNoneMatch } = headers;
  const matches = (tag: string): boolean => tag === '*' || `"${tag}"` === etag;
  if (ifMatch !== undefined && !tagsIn(ifMatch, 'strong').some(matches)) return 412;
  return ifNoneMatch !== undefined && tagsIn(ifNoneMatch, 'weak').some(matches) ? 304 : 200;
}

/** The conditions of a write, for Postgres to check. The tag of either encoding names the same state. */
export function preconditionsOf(headers: IncomingHttpHeaders): Preconditions {
  const states = (header: string | undefined, comparison: 'strong' | 'weak'): string[] | undefined =>
    header === undefined ? undefined : tagsIn(header, comparison).map((tag) => tag.replace(/(?<=\d)-gzip$/, ''));
  return { ifMatch: states(headers['if-match'], 'strong'), ifNoneMatch: states(headers['if-none-match'], 'weak') };
}

/** The opaque parts of the listed tags, or "*" for the wildcard. A tag that only looks like the wildcard matches nothing. */
function tagsIn(header: string, comparison: 'strong' | 'weak'): string[] {
  if (header === '*') return ['*'];
  return [...header.matchAll(/(W\/)?"([^"]*)"/g)]
    .filter(([, weak, tag]) => tag !== '*' && (comparison === 'weak' || !weak))
    .map(([, , tag]) => tag as string);
}
