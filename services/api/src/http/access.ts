import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { onRequestHookHandler } from 'fastify';
import { LRUCache } from 'lru-cache';
import { isLoopback } from '../settings.ts';
import { Problem } from './problems.ts';

export interface Access {
  ADMIN_TOKEN?: string | undefined;
  /** Host names that count as this machine, such as compose's service names. */
  ALLOWED_HOSTS?: string[] | undefined;
}

/**
 * Lets a change through only with the token, when one is set, and otherwise only from this machine.
 * A web page elsewhere can make a browser call loopback, but it then shows in Origin or, by DNS rebinding, in Host.
 */
export function restrictWrites({ ADMIN_TOKEN, ALLOWED_HOSTS = [] }: Access): onRequestHookHandler {
  const digest = (text: string): Buffer => hash('sha256', text, 'buffer');

  const local = new LRUCache<string, boolean>({ max: 100, memoMethod: (origin) => isLocal(origin) });

  function isLocal(origin: string): boolean {
    const host = URL.parse(origin)?.hostname.replace(/^\[(.*)\]$/, '$1');
    return host !== undefined && (isLoopback(host) || ALLOWED_HOSTS.includes(host));
  }

  function refusal({ authorization = '', origin, host }: IncomingHttpHeaders): Problem | undefined {
    if (ADMIN_TOKEN) {
      const given = /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? '';
      if (timingSafeEqual(digest(given), digest(ADMIN_TOKEN))) return undefined;
      return new Problem(401, 'Changes need the header Authorization: Bearer, followed by ADMIN_TOKEN.');
    }
    if (!local.memo(`http://${host}`))
      return new Problem(403, 'Changes for a foreign Host are refused. Use 127.0.0.1, or set ADMIN_TOKEN.');
    if (origin !== undefined && !local.memo(origin))
      return new Problem(403, 'Changes from a foreign Origin are refused.');
    return undefined;
  }

  return ({ method, headers }, _reply, done) =>
    done(method === 'GET' || method === 'HEAD' ? undefined : refusal(headers));
}
