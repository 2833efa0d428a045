import { type Block, text } from '../report.ts';

/** Each term of art that a lesson uses, and the sentence that says what it is. */
export const TERMS = {
  hit: 'A hit is a read that the cache answers, and a miss is one that it cannot. The hit rate is the share of reads that are hits.',
  LRU: 'LRU means least recently used: a full cache throws away the entry that has gone unread the longest.',
  Zipf: "Zipf's law describes popularity: the second product is read half as often as the first, the third a third as often, and so on.",
  replica:
    'The primary is the database that takes writes. A replica is a read-only copy of it, always a little behind.',
  replay: "The primary notes every change in a log, and replay is the replica's applying that log in order.",
  token:
    'A token here is a position in that log, which the shop returns with each write. A replica that has reached it has the write.',
  node: 'A node is one cache server. Each key is kept on one node, chosen by its hash: a large number worked out from its name.',
  modulo: "Modulo divides a key's hash by the number of nodes, and the remainder picks the node.",
  ring: 'A ring, or consistent hashing, lays all hashes around a circle.',
  point:
    'A point is a place on the circle that a node owns. A key belongs to the next point after its hash, and more points even out the shares.',
  lock: 'A lock lets one client at a time, its holder, go ahead. It expires, so that a holder that dies does not keep it for ever.',
  SETEX: 'SETEX is the Redis command that sets a key, whether or not it exists, with an expiry.',
  NX: 'SET with NX sets a key only if it does not exist, and PX gives it an expiry in milliseconds, all in one step.',
  'WATCH/MULTI':
    'WATCH/MULTI is a Redis transaction: WATCH a key, read it, and send changes between MULTI and EXEC. They apply only if nobody has changed the key since.',
  polling:
    'Polling is asking again and again, here every millisecond. A queued client stands in line, and is woken at its turn.',
  cycle: 'A cycle is taking the lock, releasing it, and hearing that it is released.',
  'round trip': 'A round trip is one message to Redis and the wait for its answer.',
  p99: 'The median wait is the one that half of all waits are under, and the p99 wait the one that 99 in 100 are under.',
  fencing: 'Fencing is having the store itself refuse a writer whose knowledge is out of date.',
  stampede: 'A stampede is many readers finding a page gone from the cache at once, and all going to the database.',
  instance: 'An instance is one running copy of the service.',
  load: 'A load builds one page from the database, in several queries. With shared loads, readers wait for a load that has already begun.',
  fill: 'A fill is a reader putting in the cache a page that it has read from the database. A refill is the first one after a write.',
  floor:
    "Each cached copy is stamped with how far the database had got when it was read. A page's floor is that mark for its last write.",
  guard:
    'The guard is the rule that a copy below its floor is never served. With it off, a write only deletes the copy, as textbooks say.',
  TTL: 'The TTL, or time to live, is how long a copy is kept.',
};

export const explain = (...terms: (keyof typeof TERMS)[]): Block => text(terms.map((term) => TERMS[term]).join(' '));
