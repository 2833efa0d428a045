/** The work cannot be done correctly right now, and trying again shortly may succeed. */
export class Unavailable extends Error {
  override name = 'Unavailable';
}
