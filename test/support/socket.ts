import { connect } from 'node:net';
import { finished } from 'node:stream/promises';

/** Once answered with JSON, sends more than the kernel can buffer, which fails if the server has stopped reading. */
export async function answerWhileSending(port, request, next = '') {
  const socket = connect({ port, host: '127.0.0.1', allowHalfOpen: true });
  let answer = '';
  socket.on('data', (chunk) => {
    answer += chunk;
    if (answer.endsWith('}')) socket.end(next.padEnd(16 * 2 ** 20));
  });
  socket.write(request);
  await finished(socket);
  return answer;
}
