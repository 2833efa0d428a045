import assert from 'node:assert/strict';
import { test } from 'node:test';
import { activeProducts, mixAt, predictHitRate, zipf } from '../../loadtest/lib/model.ts';
import { share, switchChange, whole } from '../../services/lab/src/arguments.ts';
import { seededRandom } from '../../services/lab/src/random.ts';

/** An LRU with a TTL, at 1,000 requests a second. */
function simulate({ products, ttlSeconds, capacity = Infinity, refresh }) {
  const random = seededRandom(7);
  const expiries = new Map();
  let [reads, hits] = [0, 0];
  for (let ms = 0; ms < 300_000; ms++) {
    const [draw, id] = [random(), zipf(products, random)];
    if (draw > 0.95 && !refresh) expiries.delete(id);
    if (draw >= 0.9) continue;
    const hit = expiries.get(id) > ms;
    const expiry = hit ? expiries.get(id) : ms + ttlSeconds * 1000;
    expiries.delete(id);
    expiries.set(id, expiry);
    if (expiries.size > capacity) expiries.delete(expiries.keys().next().value);
    if (ms > 60_000) [reads, hits] = [reads + 1, hits + Number(hit)];
  }
  return hits / reads;
}

test('the model agrees with a simulated cache', () => {
  for (const more of [{}, { refresh: true }, { capacity: 300 }, { products: 20_000, ttlSeconds: 5 }]) {
    const workload = { ...mixAt(1000, 1250, 30), ...more };
    assert.ok(Math.abs(predictHitRate(workload) - simulate(workload)) < 0.01, JSON.stringify(more));
  }
});

test('the active count gives 92%, or is the whole of a small catalogue', () => {
  assert.equal(predictHitRate(mixAt(1000, activeProducts(1000, 300, 50_000), 300)).toFixed(3), '0.920');
  assert.equal(activeProducts(1000, 300, 500), 500);
});

test('numbers and switches are read as people type them, or refused', () => {
  assert.deepEqual(['50000', '50,000', '50_000', '50k', ' 0.05M'].map(whole), Array(5).fill(50_000));
  assert.deepEqual(['5%', '0.05', '0,05', '.05'].map(share), Array(4).fill(0.05));
  for (const text of ['50.000', '1,5', '-1', '1e3', '']) assert.throws(() => whole(text), /whole number/);
  assert.throws(() => share('5'), /percentage/);
  assert.deepEqual(switchChange(['TTL', '=', '5m', 'cache-nodes=3,Guard=False']), {
    ttlSeconds: 300,
    cacheNodes: 3,
    guard: 'off',
  });
  assert.throws(() => switchChange(['guard']), /KEY=VALUE/);
});
