// Entity tags and conditional requests, by RFC 9110 sections 8.8.3 and 13.
// Pages have no Last-Modified date and no ranges, so the conditions on those are ignored, as it requires.
import type { IncomingHttpHeaders } from 'node:http';
import type { Preconditions } from '../catalog/change.ts';
import type { Page } from '../catalog/page.ts';

/**
 * Strong, so each encoding has its own. The hash covers what the version does not: other rows that the page shows, and
 * whatever was deployed or restored.
 */
export function etagOf(epoch: string, { version, hash }: Page, gzip: boolean): string {
  return `"${epoch}-${version}-${hash}${gzip ? '-gzip' : ''}"`;
}

/** A write knows its version and not the page's bytes. Its tag is good for If-Match, and never gives a 304. */
export function etagOfWrite(epoch: string, version: number): string {
  return `"${epoch}-${version}"`;
}

/** The status that the conditions of a GET or HEAD call for, given the current tag. */
export function statusFor(headers: IncomingHttpHeaders, etag: string): 200 | 304 | 412 {
  const { 'if-match': ifMatch, 'if-none-match': ifNoneMatch } = headers;
  if (ifMatch === undefined && ifNoneMatch === undefined) return 200;
  const current = etag.slice(1, -1);
  const matches = (tag: string): boolean => tag === '*' || tag === current;
  if (ifMatch !== undefined && !tagsIn(ifMatch, 'strong').some((tag) => matches(tag) || tag === stateIn(current)))
    return 412;
  return ifNoneMatch !== undefined && tagsIn(ifNoneMatch, 'weak').some(matches) ? 304 : 200;
}

/** The conditions of a write, for Postgres to check. */
export function preconditionsOf(headers: IncomingHttpHeaders): Preconditions {
  const states = (header: string | undefined, comparison: 'strong' | 'weak'): string[] | undefined =>
    header === undefined ? undefined : tagsIn(header, comparison).map(stateIn);
  return { ifMatch: states(headers['if-match'], 'strong'), ifNoneMatch: states(headers['if-none-match'], 'weak') };
}

/** "EPOCH-VERSION", which is all that a write compares. */
function stateIn(tag: string): string {
  return /^\w+-\d+(?=-\w+(-gzip)?$)/.exec(tag)?.[0] ?? tag;
}

/** The opaque parts of the listed tags, or "*" for the wildcard. A tag that only looks like the wildcard matches nothing. */
function tagsIn(header: string, comparison: 'strong' | 'weak'): string[] {
  if (header === '*') return ['*'];
  return [...header.matchAll(/(W\/)?"([^"]*)"/g)]
    .filter(([, weak, tag]) => tag !== '*' && (comparison === 'weak' || !weak))
    .map(([, , tag]) => tag as string);
}
