import type { Server, ServerResponse } from 'node:http';

type Body = Buffer | string | undefined;

/**
 * The most responses in one turn of the event loop. Each brings another request, so this keeps turns short however
 * many clients there are, and polls and Redis's replies are read on time. Node accepts only one connection a turn,
 * so turns are shorter still while connections are arriving.
 */
const BURST = { usual: 128, accepting: 4 };

/**
 * Ends responses together, once the event loop has read every request that is waiting.
 * Waking the process at the other end of a socket costs more than a hit does, and a burst wakes it once.
 */
export function burstSender(server: Server): (response: ServerResponse, body: Body) => void {
  const ready: [ServerResponse, Body][] = [];
  let most = BURST.usual;
  server.on('connection', () => {
    most = BURST.accepting;
  });

  function flush(): void {
    const burst = ready.splice(0, most);
    most = BURST.usual;
    if (ready.length > 0) setImmediate(flush);
    for (const [response, body] of burst) response.end(body);
  }

  return (response, body) => {
    if (ready.push([response, body]) === 1) setImmediate(flush);
  };
}
