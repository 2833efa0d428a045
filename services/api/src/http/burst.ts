import type { ServerResponse } from 'node:http';

type Body = Buffer | string | undefined;

/**
 * Ends responses together, once the event loop has read every request that is waiting.
 * Waking the process at the other end of a socket costs more than a hit does, and a burst wakes it once.
 */
export function burstSender(): (response: ServerResponse, body: Body) => void {
  let ready: [ServerResponse, Body][] = [];

  function flush(): void {
    const burst = ready;
    ready = [];
    for (const [response, body] of burst) response.end(body);
  }

  return (response, body) => {
    if (ready.push([response, body]) === 1) setImmediate(flush);
  };
}
