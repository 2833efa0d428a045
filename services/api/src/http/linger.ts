import type { Server } from 'node:http';
import type { Socket } from 'node:net';

const LINGER_MS = 2000;

/**
 * Closing on a client that is still sending resets the connection, which can cost it the answer that says why.
 * So, by RFC 9112 section 9.6, the server closes its own half first, and discards what comes for a while.
 */
export function lingerOnClose(server: Server): void {
  // Node calls this method after a connection's last response.
  server.on('connection', (socket: Socket) => Object.assign(socket, { destroySoon: linger }));
}

function linger(this: Socket): void {
  if (!this.writable) return;
  // An unread body makes the HTTP parser stop the reading, and only the parser starts it again, on this event.
  this.pause().once('resume', discard).resume();
  this.end(() => {
    const timer = setTimeout(() => this.destroy(), LINGER_MS).unref();
    this.once('close', () => clearTimeout(timer));
  });
}

/** The listener takes the socket from the parser, so nothing that is sent after a refusal is carried out. */
function discard(this: Socket): void {
  this.removeAllListeners('data').on('data', () => {});
  this.resume();
}
