import { once } from 'node:events';
import { createServer } from 'node:http';

/** A service with the shop's routes, for k6 to judge. `alter` may change any answer. */
export async function fakeShop(t, alter = (_answer, _request) => {}) {
  const versions = new Map();
  const requests = [];
  const server = createServer(({ method, url, headers }, response) => {
    const id = Number(/^\/products\/(\d+)/.exec(url)?.[1]);
    if (method === 'PATCH') versions.set(id, (versions.get(id) ?? 1) + 1);
    const version = versions.get(id) ?? 1;
    const answer = {
      status: 200,
      headers: { etag: `"0a1b-${version}-9f3c"`, 'cache-status': 'fake; hit' },
      body: id ? { id, version } : { switches: { ttlSeconds: 300 } },
    };
    const request = { method, url, headers, id, isPage: method === 'GET' && id > 0, earlier: requests.length };
    requests.push(request);
    alter(answer, request);
    response.writeHead(answer.status, answer.headers).end(JSON.stringify(answer.body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
