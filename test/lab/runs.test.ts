// Saved runs, on one stack, through the command line and the lab's routes.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import pg from 'pg';
import { ApiClient } from '../../services/lab/src/api-client.ts';
import { KEPT_RUNS } from '../../services/lab/src/server/run-store.ts';
import { until } from '../../services/lab/src/until.ts';
import { freshCli } from '../support/cli.ts';

const cli = await freshCli();
let status = await cli.up();
const [gateway, lab] = [new ApiClient(status.gateway), new ApiClient(status.console)];

const list = async (query = '') => (await lab.call('GET', `/api/runs?${query}`)).runs;
const saved = (id) =>
  until(`run ${id}`, () => lab.call('GET', `/api/runs/${id}`).then((run) => run.outcome !== 'running' && run));
const working = (id) => until('the job', async () => (await lab.call('GET', `/api/runs/${id}`)).text !== 'Starting.');
const current = () => until('a run', async () => (await lab.call('GET', '/api/runs')).current);

/** As a console does: it takes the first event and hangs up. */
async function start(kind, options, replace = 'none') {
  const response = await fetch(`${lab.url}/api/runs/${kind}?keep&replace=${replace}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(options),
  });
  if (!response.ok) return response.json();
  for await (const chunk of response.body) return JSON.parse(Buffer.from(chunk).toString().split('\n')[0]).started;
}

async function startSlowScript() {
  const script = join(cli.folder, 'slow.js');
  writeFileSync(script, "import { sleep } from 'k6'; export default () => sleep(60);");
  const command = cli.json('load', script);
  const { id } = await current();
  await working(id);
  return { id, command, script };
}

async function sql(text, values = []) {
  const client = new pg.Client(status.primary);
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

test('with no runs, the commands say so', async () => {
  assert.deepEqual((await cli.json('runs')).runs, []);
  assert.match((await cli.json('report')).error, /No run has been saved/);
  assert.match((await cli.json('compare', 'abc', 'def')).error, /no saved run "(abc|def)"/);
  assert.match((await cli.json('report', '../state')).error, /not a run's id/);
});

test('each kind of run is saved with its inputs, switches and verdict, and two can be compared', async () => {
  const load = async (stage) => {
    await cli.json('stage', stage);
    return cli.json('load', 'steady', '--rate', '30', '--seconds', '2');
  };
  const [a, b] = [await load('baseline'), await load('tuned')];
  const check = await cli.json('check', '--seconds', '1');
  const lesson = await cli.json('lesson', 'stale-fill');

  const { runs } = await cli.json('runs');
  assert.deepEqual(
    runs.map(({ id, kind, ok, stage }) => [id, kind, ok, stage]),
    [
      [lesson.id, 'lesson', true, 'cached'],
      [check.id, 'check', check.ok, 'tuned'],
      [b.id, 'load', b.ok, 'tuned'],
      [a.id, 'load', a.ok, 'baseline'],
    ],
  );
  assert.equal((await cli.json('report')).id, lesson.id);
  const report = await cli.json('report', ` ${b.id.toUpperCase()} `);
  assert.deepEqual(report, { ...report, ...b, exitCode: 0 });
  assert.deepEqual([report.inputs, report.switches.memory], [{ scenario: 'steady', rate: 30, seconds: 2 }, 'on']);

  const { figures, differences } = await cli.json('compare', a.id, b.id.slice(-6));
  assert.deepEqual(
    figures.find(({ name }) => name === 'hitRate'),
    { name: 'hitRate', a: 0, b: b.hitRate },
  );
  assert.deepEqual(differences[0], { name: 'cache', a: 'off', b: 'on' });
});

test('a second viewer is asked first, and the first is told who replaced it', async () => {
  const first = await start('check', { seconds: 60 });
  const refused = await start('lesson', { lesson: 'stale-fill' });
  assert.deepEqual([refused.status, refused.detail.includes('"check" is running')], [409, true]);
  assert.equal((await start('lesson', { lesson: 'stale-fill' }, 'an-earlier-run')).status, 409);
  assert.deepEqual(await lab.call('POST', '/api/stop', { id: 'an-earlier-run' }), { stopped: null });
  assert.equal((await lab.call('GET', `/api/runs/${first.id}`)).outcome, 'running');

  const second = await start('lesson', { lesson: 'stale-fill' }, first.id);
  assert.equal(second.replaces.id, first.id);
  const { outcome, replacedBy, conclusion } = await saved(first.id);
  assert.deepEqual([outcome, replacedBy], ['stopped', { id: second.id, name: 'lesson stale-fill' }]);
  assert.match(conclusion, /because "lesson stale-fill" was started/);
  assert.equal((await saved(second.id)).outcome, 'passed');
});

test('the demo gives way without asking, and is not saved', async () => {
  await start('demo', {});
  const { id, replaces } = await start('lesson', { lesson: 'stale-fill' });
  assert.deepEqual([replaces, (await saved(id)).ok, await list('kind=demo')], [null, true, []]);
});

test('the lab refuses a switch during the example, and the briefest change on the API spoils it', async () => {
  const before = await cli.json('set');
  const { id } = await start('example', { quick: true });
  await working(id);
  assert.match((await cli.json('stage', 'tuned')).error, /"example" is using the switches/);
  assert.equal((await cli.json('stage')).stage, 'baseline');

  await gateway.call('PATCH', '/switches', { stage: 'tuned' });
  await gateway.call('PATCH', '/switches', { stage: 'baseline' });
  const { outcome, ok, report } = await saved(id);
  assert.deepEqual([outcome, ok, report.blocks, await list('name=example&whole')], ['spoiled', false, [], []]);
  assert.deepEqual(await cli.json('set'), before);
});

test('Ctrl-C gives the figures so far, with charts and the switches that changed, in one offline file', async () => {
  await cli.json('stage', 'cached');
  const command = cli.run(['load', 'steady', '--rate', '30', '--seconds', '60', '--json']);
  const { id } = await current();
  await working(id);
  await cli.json('stage', 'tuned');
  await until('5 s of load', async () => (await lab.call('GET', `/api/runs/${id}`)).seconds > 5);
  command.kill('SIGINT');
  const { stdout, exitCode } = await command;
  const result = JSON.parse(stdout);
  assert.deepEqual([exitCode, result.id, result.error, result.requests > 0], [1, id, 'Stopped.', true]);
  const { stage, changes } = await saved(id);
  assert.deepEqual([stage, changes.map(({ text }) => text)], ['cached, tuned', ['stage=tuned']]);

  const file = join(cli.folder, 'new folder', 'run.html');
  assert.equal((await cli.run(['report', '--html', file])).exitCode, 0);
  const page = readFileSync(file, 'utf8');
  assert.match(page, /Requests a second.*<svg/s);
  assert.equal((await cli.run(['report', id, '--html', '-'])).stdout, page.trimEnd());
  assert.match((await cli.json('report', '--html', cli.folder)).error, /Could not write .*directory/);
});

test('a script that the command line runs itself is shown, stopped and saved', async () => {
  const { id, command, script } = await startSlowScript();
  assert.equal((await cli.json('stop')).stopped, 'load slow.js');
  const result = await command;
  assert.deepEqual([result.id, result.error, (await saved(id)).outcome], [id, 'Stopped.', 'stopped']);

  writeFileSync(script, 'export default () => {};');
  assert.equal((await saved((await cli.json('load', script)).id)).outcome, 'passed');
});

test('whatever users type is saved, and a report that could not be drawn is refused', async () => {
  const keys = 'a\u0000b,\ud800,<b>';
  const { id } = await start('lesson', { lesson: 'lru', keys });
  await lab.call('POST', '/api/stop');
  assert.equal((await sql('SELECT run FROM lab.runs WHERE id = $1', [id]))[0].run.inputs.keys, keys);

  const report = { ok: true, data: {}, blocks: [{ kind: 'table' }] };
  assert.equal((await lab.send('POST', `/api/runs/${id}/result`, { report })).status, 400);
  assert.match((await start('check', { seconds: 0 })).detail, /^seconds must be a whole number from 1 to [\d,]+\.$/);
});

test('with the primary down, reset changes nothing, and a run that ends is saved once it is back', async () => {
  const { id, command } = await startSlowScript();
  const [{ pid }] = await sql("SELECT split_part(pg_read_file('postmaster.pid'), E'\\n', 1)::int AS pid");
  const others = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()";
  const client = new pg.Client(status.primary);
  await client.connect();
  process.kill(pid, 'SIGSTOP');
  try {
    await client.query(`SELECT pg_terminate_backend(pid) FROM (${others}) AS others`);
    await assert.rejects(lab.call('POST', '/api/reset'), /^Error: Nothing was reset\. The .* answer/);
    assert.equal((await lab.call('GET', `/api/runs/${id}`)).stopping, false);
    await Promise.all([cli.json('stop'), command]);
    assert.equal((await saved(id)).outcome, 'stopped');
  } finally {
    process.kill(pid, 'SIGCONT');
    await client.end();
  }
  await until('the row', async () => (await sql('SELECT FROM lab.runs WHERE id = $1', [id])).length);
  assert.equal((await cli.json('stage')).stage, 'tuned');
});

test('runs outlive a restart, with the one that it stopped and the example that 0.1.0 kept', async () => {
  const blocks = [
    { kind: 'table', head: ['stage', 'measured'], rows: [['cached', '92.1%']] },
    { kind: 'text', text: 'PASS: every claim was met.', tone: 'good' },
  ];
  const earlier = { ok: true, data: { stages: { cached: { hitRate: 0.921 } } }, blocks };
  await sql("INSERT INTO lab.memory VALUES ('example', $1)", [earlier]);
  const before = await list();
  const { id } = await start('check', { seconds: 60 });
  await working(id);
  await cli.json('down');
  status = await cli.up();

  const [example, stopped, ...rest] = await list();
  assert.deepEqual([stopped.id, stopped.outcome, rest], [id, 'stopped', before]);
  assert.equal(example.conclusion, 'PASS: every claim was met.');
  assert.equal((await cli.json('report', example.id)).stages.cached.hitRate, 0.921);
});

test('only the latest runs are kept, and the last whole example', async () => {
  const [example] = await list('name=example&whole');
  await sql(
    `INSERT INTO lab.runs SELECT n, now(), 'example', 'example', false, json_build_object('id', n, 'startedAt', $2::text), '{}'
     FROM generate_series(1, $1) AS n`,
    [KEPT_RUNS, new Date().toISOString()],
  );
  const { id } = await cli.json('lesson', 'stale-fill');
  const runs = await list();
  assert.deepEqual([runs.length, runs[0].id, runs.at(-1).id], [KEPT_RUNS + 1, id, example.id]);
});
