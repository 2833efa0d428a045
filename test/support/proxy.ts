import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { gate } from '../../services/lab/src/gate.ts';
import { freePort } from '../../services/lab/src/launcher/ports.ts';

/** Stands between a client and a server on loopback, and can cut, swallow, delay or hold what passes. */
export async function startProxy(target: string) {
  const links = new Set<{ sockets: Socket[]; sent: string; silent: boolean }>();
  let mode: 'pass' | 'cut' | 'silent' = 'pass';
  let delayMs = 0;
  let port = Number(new URL(target).port);
  let trap: { text: string; gate: ReturnType<typeof gate> } | undefined;

  const server = createServer((client) => {
    if (mode === 'cut') return void client.destroy();
    const upstream = connect(port, '127.0.0.1');
    const link = { sockets: [client, upstream], sent: '', silent: mode === 'silent' };
    links.add(link);
    let replies: Promise<unknown> = Promise.resolve();

    client.on('data', (data) => {
      link.sent = (link.sent + data.toString('latin1')).slice(0, 4096);
      if (trap && data.includes(trap.text)) {
        const { gate } = trap;
        trap = undefined;
        replies = replies.then(() => once(upstream, 'data')).then(gate.pass);
      }
      if (!link.silent) upstream.write(data);
    });
    upstream.on('data', (data) => {
      const due = delayMs > 0 && new Promise((resolve) => setTimeout(resolve, delayMs));
      replies = replies.then(() => due).then(() => link.silent || client.write(data));
    });
    for (const socket of link.sockets) {
      socket.setNoDelay().on('error', () => {});
      socket.on('close', () => {
        links.delete(link);
        client.destroy();
        upstream.destroy();
      });
    }
  });
  const url = new URL(target);
  url.port = String(await freePort());
  await once(server.listen(Number(url.port), '127.0.0.1'), 'listening');
  const drop = (which = (_link) => true) => {
    for (const link of [...links].filter(which)) for (const socket of link.sockets) socket.destroy();
  };

  return {
    url: url.href,
    cut() {
      mode = 'cut';
      drop();
    },
    /** Swallows every byte, and closes nothing. */
    silence() {
      mode = 'silent';
      for (const link of links) link.silent = true;
    },
    restore() {
      mode = 'pass';
      delayMs = 0;
      drop((link) => link.silent);
    },
    /** Breaks only the connections that have sent `text`, and says how many there were. */
    breakConnections(text: string, how: 'cut' | 'half-open') {
      const chosen = [...links].filter((link) => link.sent.includes(text));
      for (const link of chosen) link.silent = true;
      if (how === 'cut') drop((link) => chosen.includes(link));
      return chosen.length;
    },
    /** As when an address moves: new connections go to `next`, and old ones stay where they are. */
    moveTo(next: string) {
      port = Number(new URL(next).port);
    },
    delayReplies(ms: number) {
      delayMs = ms;
    },
    /** Lets the next request that holds `text` through, and keeps its reply at a gate. */
    holdReplyTo(text: string) {
      trap = { text, gate: gate() };
      return trap.gate;
    },
    close() {
      server.close();
      drop();
    },
  };
}
