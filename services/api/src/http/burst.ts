import type { Server } from 'node:http';
import type { Socket } from 'node:net';

type Body = Buffer | string | undefined;
type Response = { end(body: Body): unknown };
export type EndInBurst = (response: Response, body?: Body) => void;

declare module 'fastify' {
  interface FastifyInstance {
    endInBurst: EndInBurst;
  }
}

/** Each response brings another request, so this keeps turns short, and polls and Redis's replies are read on time. */
const MAX_RESPONSES = 128;
/** However fast connections come, other work goes on after this many. */
const MAX_ACCEPTED = 4096;

/**
 * Ends responses together, once the event loop has read every request that is waiting.
 * Waking the process at the other end of a socket costs more than a hit does, and a burst wakes it once.
 *
 * Node accepts one connection in each turn of the loop, so a busy one would leave thousands waiting for seconds.
 * While they arrive, it therefore takes on no more work: new sockets stay unread, and responses stay here.
 */
export function burstSender(server: Server): EndInBurst {
  const ready: [Response, Body][] = [];
  const unread: Socket[] = [];
  let accepting = false;
  let scheduled = false;

  function schedule(): void {
    if (!scheduled) setImmediate(flush);
    scheduled = true;
  }

  function flush(): void {
    const mayBeMore = accepting && unread.length < MAX_ACCEPTED;
    accepting = scheduled = false;
    if (!mayBeMore) {
      for (const socket of unread.splice(0)) socket.resume();
      for (const [response, body] of ready.splice(0, MAX_RESPONSES)) response.end(body);
    }
    if (mayBeMore || ready.length > 0) schedule();
  }

  // An option of net.Server, which http.createServer does not pass on.
  Object.assign(server, { pauseOnConnect: true }).on('connection', (socket: Socket) => {
    unread.push(socket);
    accepting = true;
    schedule();
  });

  return (response, body) => {
    ready.push([response, body]);
    schedule();
  };
}
