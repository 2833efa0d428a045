import type { ServerResponse } from 'node:http';

/**
 * Ends responses together, once the event loop has read every request that is waiting.
 * Waking the process at the other end of a socket costs more than a hit does, and a burst wakes it once.
 */
export function burstSender(): (response: ServerResponse, body: Buffer | undefined) => void {
  let ready: [ServerResponse, Buffer | undefined][] = [];

  function flush(): void {
    const burst = ready;
    ready = [];
    for (const [response, body] of burst) response.end(body);
  }

  return (response, body) => {
    if (ready.push([response, body]) === 1) setImmediate(flush);
  };
}
