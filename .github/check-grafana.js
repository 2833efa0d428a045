// Asks the Grafana of a running compose stack, with no login, for each dashboard and for the data of each panel.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const GRAFANA = `http://127.0.0.1:${process.env.GRAFANA_PORT ?? 8482}`;
const deadline = Date.now() + 180_000;

async function ask(path, body) {
  const post = body && { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const response = await fetch(`${GRAFANA}${path}`, post);
  assert.ok(response.ok, `${path}: ${response.status} ${await response.clone().text()}`);
  return response.json();
}

async function hasData({ datasource }, target) {
  const expr = target.expr.replaceAll('$run', '.*');
  const query = { ...target, expr, datasource, range: true, intervalMs: 1000, maxDataPoints: 300 };
  const { results } = await ask('/api/ds/query', { from: 'now-5m', to: 'now', queries: [query] });
  return results[target.refId].frames?.some(({ data }) => data.values[1]?.some((value) => value !== null));
}

for (const file of readdirSync('grafana/dashboards')) {
  const saved = JSON.parse(readFileSync(`grafana/dashboards/${file}`, 'utf8'));
  const { dashboard } = await ask(`/api/dashboards/uid/${saved.uid}`);
  assert.equal(dashboard.panels.length, saved.panels.length);
  for (const panel of dashboard.panels) {
    for (const target of panel.targets) {
      while (!(await hasData(panel, target))) {
        assert.ok(Date.now() < deadline, `${saved.title}: "${panel.title}" has no data`);
        await sleep(2000);
      }
    }
  }
  console.log(`${saved.title}: ${dashboard.panels.length} panels have data`);
}
