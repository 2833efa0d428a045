/** The work cannot be done correctly right now, and trying again shortly may succeed. */
export class Unavailable extends Error {
  override name = 'Unavailable';
  /** Fastify and Express answer with this. */
  readonly statusCode = 503;
}
