import { activeProducts, CLAIM } from '../../../../loadtest/lib/model.ts';
import { Failure } from '../failure.ts';
import { count, percent } from '../report.ts';
import type { Offered, Run } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { type Measured, measure } from './measure.ts';

const PROBE = { warmSeconds: 2, seconds: 4 };
const PROBES = 2;
/** Low enough for a slow machine to manage. */
const FIRST_RATE_PER_CORE = 1000;

export class CannotKeepUp extends Failure {
  /** The requests a second that were answered. */
  readonly managed: number;

  constructor(message: string, managed: number) {
    super(message);
    this.managed = managed;
  }
}

/** The search for the arrival rate that puts `baseline` at the claimed load. */
export class Calibration {
  readonly #stack: Stack;
  readonly #run: Run;
  readonly #ttlSeconds: number;
  readonly #name: string;
  #loadPerRequest: number | undefined;

  constructor(stack: Stack, run: Run, ttlSeconds: number) {
    this.#stack = stack;
    this.#run = run;
    this.#ttlSeconds = ttlSeconds;
    this.#name = `rate for ${stack.settings.DB_CPU_BUDGET} cores`;
  }

  /** A rate that takes no measuring. */
  guess(): Promise<Offered> {
    return this.at(FIRST_RATE_PER_CORE * Math.min(this.#stack.settings.DB_CPU_BUDGET, 4));
  }

  /** The remembered rate, or else one found now. The stage must be `baseline`. */
  async find(secondsAfterwards: number): Promise<Offered> {
    const remembered = await this.#stack.recall<number>(this.#name);
    if (remembered) return this.at(remembered);

    let offered = await this.guess();
    for (let probe = 1; probe <= PROBES; probe++) {
      const left = secondsAfterwards + (PROBES - probe + 1) * (PROBE.warmSeconds + PROBE.seconds + 1);
      this.#run.say(
        `Finding the rate that loads the database to ${percent(CLAIM.loadBefore, 0)} with no cache: trying ${count(offered.rate)} requests/s.`,
        left,
      );
      const measured = await measure(this.#stack, this.#run, offered, PROBE);
      // Someone has set a switch meanwhile, so this probe may say nothing about `baseline`.
      if (await this.#run.switchesTouched()) return offered;
      if (measured.rps < 0.9 * offered.rate) throw new CannotKeepUp(cannotGenerate(this.#stack, offered), measured.rps);
      offered = await this.#corrected(offered, measured);
    }
    await this.#stack.remember(this.#name, offered.rate);
    return offered;
  }

  /** Corrects the rate by a measurement of `baseline`, and remembers it. */
  async adjust(offered: Offered, measured: Measured): Promise<Offered> {
    const better = await this.#corrected(offered, measured);
    await this.#stack.remember(this.#name, better.rate);
    return better;
  }

  #corrected({ rate }: Offered, { primaryLoad }: Measured): Promise<Offered> {
    // The cost of a request wanders from one run to the next, so earlier runs keep some of their weight.
    const latest = primaryLoad / rate;
    this.#loadPerRequest = (2 * latest + (this.#loadPerRequest ?? latest)) / 3;
    return this.at(Math.min(CLAIM.loadBefore / this.#loadPerRequest, 4 * rate));
  }

  async at(exactRate: number): Promise<Offered> {
    const rate = Math.max(Math.round(exactRate), 1);
    return { rate, active: activeProducts(rate, this.#ttlSeconds, await this.#stack.catalogSize()) };
  }
}

export function cannotGenerate({ settings }: Stack, { rate }: Offered): string {
  const smaller = Math.min(settings.DB_CPU_BUDGET / 2, 0.5);
  return `This machine could not keep up ${count(rate)} requests/s. Close other programs, or start the stack with a smaller DB_CPU_BUDGET, such as ${smaller}.`;
}
