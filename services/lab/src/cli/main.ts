// Commands import what they need when they run, so that each starts quickly.
import { Command, InvalidArgumentError } from 'commander';
import { CLAIM, MIX } from '../../../../loadtest/lib/model.ts';
import type { SwitchState } from '../../../api/src/http/switch-routes.ts';
import { predict } from '../example/predict.ts';
import { Failure } from '../failure.ts';
import { homeOf } from '../launcher/home.ts';
import { LESSONS } from '../lessons/list.ts';
import { SCENARIO_NAMES } from '../load/scenarios.ts';
import { type Report, table, text } from '../report.ts';
import * as parse from './arguments.ts';
import { callLab, requireStack, runInLab } from './lab-client.ts';
import { print } from './print.ts';
import { upCommand } from './up.ts';

const program = new Command('shelflife')
  .description('A cached product-page API that never serves old data, and a lab that measures it.')
  .option('--json', 'print one JSON object; progress goes to stderr')
  .configureHelp({ showGlobalOptions: true });

const wantsJson = (): boolean => program.opts().json === true;
const show = async (report: Report | Promise<Report>): Promise<void> => print(await report, wantsJson());
const done = (data: object, words: string): Promise<void> => show({ ok: true, data, blocks: [text(words)] });

async function setSwitches(change: object): Promise<void> {
  const state = await callLab<SwitchState>('PATCH', '/api/switches', change);
  const rows = Object.entries(state.switches).map(([name, value]) => [name, String(value)]);
  const warning =
    state.unsafeSeconds > 0
      ? [text(`The guard is off, so reads can be stale. It comes back on in ${state.unsafeSeconds} s.`, 'bad')]
      : [];
  await show({
    ok: true,
    data: state,
    blocks: [table(['switch', 'value'], rows, `Stage: ${state.stage}`), ...warning],
  });
}

program
  .command('up')
  .description('start the stack without Docker')
  .option('-d, --detach', 'leave it running in the background')
  .option('--no-demo', 'do not play the quick example')
  .action((options) => upCommand({ ...options, json: wantsJson() }));

program
  .command('down')
  .description('stop the stack that "up" started')
  .option('--wipe', 'delete its data too')
  .action(async (options) => {
    const { down, wipe } = await import('../launcher/down.ts');
    const home = homeOf(process.env);
    const stopped = await down(home);
    if (options.wipe) wipe(home);
    await done(
      { stopped, wiped: options.wipe === true },
      `${stopped ? 'Stopped.' : 'Nothing was running.'} The data in ${home} is ${options.wipe ? 'deleted' : 'kept'}.`,
    );
  });

program
  .command('status')
  .description('show where everything is')
  .action(async () => {
    const { topology } = await requireStack();
    const rows = Object.entries(topology).flatMap(([name, where]) =>
      Array.isArray(where)
        ? where.map(({ url, pid }, n) => [`${name}-${n + 1}`, url, String(pid ?? '')])
        : [[name, where, '']],
    );
    await show({ ok: true, data: topology, blocks: [table(['service', 'url', 'pid'], rows)] });
  });

program
  .command('stage')
  .description('switch every instance to baseline, cached or tuned')
  .argument('[name]', 'leave out to see the stage in force', parse.word)
  .action((stage) => setSwitches({ stage }));

program
  .command('set')
  .description('change switches on every instance')
  .argument('[KEY=VALUE...]', 'such as ttlSeconds=60 guard=off; leave out to see them all')
  .action((pairs) => setSwitches(parse.switchChange(pairs)));

program
  .command('load')
  .description('run a k6 scenario, or your own script')
  .argument('<name|file>', `${SCENARIO_NAMES.join(', ')}, or a path`)
  .option('--rate <n>', 'requests a second', parse.positive)
  .option('--seconds <n>', 'how long', parse.seconds)
  .action(async (name: string, options) => {
    const scenario = SCENARIO_NAMES.find((known) => known === parse.word(name));
    if (scenario) return show(runInLab('load', { scenario, ...options }));
    if (parse.word(name) === 'example') throw new Failure('Run that one with "shelflife example".');
    await show((await import('./own-script.ts')).runOwnScript(name, { ...options, json: wantsJson() }));
  });

program
  .command('stop')
  .description('stop whatever the lab is running')
  .action(async () => {
    const { stopped } = await callLab<{ stopped: string | null }>('POST', '/api/stop');
    await done({ stopped }, stopped ? `Stopped ${stopped}.` : 'Nothing was running.');
  });

program
  .command('example')
  .description('run the worked example, and judge it')
  .option('--quick', 'a tenth of the TTL: 3 minutes instead of 22')
  .option('--stages <a,b>', 'only these stages', parse.words)
  .action((options) => show(runInLab('example', options)));

program
  .command('predict')
  .description('predict the hit rate for your own traffic')
  .option('--rate <n>', 'requests a second', parse.positive, 1000)
  .option('--write-share <share>', 'of those, writes', parse.share, MIX.edits)
  .option('--search-share <share>', 'of those, neither pages nor writes', parse.share, MIX.searches)
  .option('--catalog <n>', 'products that get traffic', parse.positive, 12_500)
  .option('--skew <s>', 'Zipf exponent; 0 is uniform', parse.decimal, 1)
  .option('--ttl <seconds>', 'life of a copy', parse.seconds, CLAIM.ttlSeconds)
  .option('--cache-size <pages>', 'room in the cache (default: no limit)', parse.positive)
  .action((options) => {
    if (options.writeShare + options.searchShare >= 1)
      throw new Failure('--write-share and --search-share leave no page reads.');
    if (options.skew > 5) throw new Failure('--skew must be from 0 to 5. Shops are near 1.');
    return show(predict(options));
  });

program
  .command('lesson')
  .description('list the lessons, or run one')
  .argument('[name]', Object.keys(LESSONS).join(', '), parse.word)
  .option('--capacity <n>', 'lru: how many entries fit', parse.positive)
  .option('--keys <keys>', 'lru: the keys asked for, with commas between; ring: how many keys')
  .option('--nodes <n>', 'ring: nodes before one joins', parse.positive)
  .option('--points <n>', 'ring: points a node', parse.positive)
  .action((lesson, options) => {
    if (lesson) return show(runInLab('lesson', { lesson, ...options }));
    const lessons = Object.entries(LESSONS).map(([name, question]) => ({ name, question }));
    return show({ ok: true, data: { lessons }, blocks: [table(['lesson', 'question'], Object.entries(LESSONS))] });
  });

program
  .command('check')
  .description('record concurrent reads and writes, and judge them against the promises')
  .option('--faults', 'break each server in turn meanwhile')
  .option('--seconds <n>', 'how long (default: 10; every fault runs at least once)', parse.seconds)
  .option('--seed <n>', 'fixes what each client does (default: 1)', parse.whole)
  .action((options) => show(runInLab('check', options)));

program
  .command('bench')
  .description('compare the tuned stage with the Node cache libraries, on a scratch stack')
  .option('--rounds <n>', 'interleaved rounds', parse.positive, 3)
  .option('--seconds <n>', 'length of one measurement', parse.seconds, 3)
  .option('--instances <n>', 'instances running while one takes the load', parse.positive, 1)
  .option('--workloads <a,b>', 'only these of mixed, mixed-wide, hits', parse.words)
  .option('--contenders <a,b>', 'only these', parse.words)
  .action(async (options) => show((await import('../bench/bench.ts')).benchCommand(options)));

try {
  await program.parseAsync();
} catch (error) {
  const { SettingsError } = await import('../../../api/src/settings.ts');
  if (![Failure, SettingsError, InvalidArgumentError].some((kind) => error instanceof kind)) throw error;
  const { message } = error as Error;
  console.error(message);
  if (wantsJson()) console.log(JSON.stringify({ ok: false, error: message }));
  process.exitCode = 1;
}
