import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { inPackage } from '../paths.ts';

export interface WrkResult {
  requests: number;
  seconds: number;
  p99Ms: number;
  errors: number;
}

const CONNECTIONS = 64;

/** Replays lists of product ids, as `loadtest/replay.lua` reads them. */
export class Wrk {
  readonly #program: string;
  readonly #file: string;
  readonly #signal: AbortSignal;

  constructor(program: string, folder: string, signal: AbortSignal) {
    this.#program = program;
    this.#file = join(folder, 'requests.txt');
    this.#signal = signal;
  }

  /** The connections are shared out among the URLs. With several, the p99 is the worst of theirs. */
  async forSeconds(urls: string[], ids: number[], seconds: number, connections = CONNECTIONS): Promise<WrkResult> {
    writeFileSync(this.#file, ids.join('\n'));
    const outputs = await Promise.all(
      urls.map((url) => this.#run(url, Math.ceil(connections / urls.length), seconds, 'loop')),
    );
    return outputs
      .map((output): WrkResult => JSON.parse(output.split('\n').at(-1) as string))
      .reduce((a, b) => ({
        requests: a.requests + b.requests,
        errors: a.errors + b.errors,
        seconds: Math.max(a.seconds, b.seconds),
        p99Ms: Math.max(a.p99Ms, b.p99Ms),
      }));
  }

  async once(url: string, ids: number[]): Promise<void> {
    writeFileSync(this.#file, ids.join('\n'));
    await this.#run(url, CONNECTIONS, 120, 'once');
  }

  async #run(url: string, connections: number, seconds: number, mode: string): Promise<string> {
    const options = [
      '-t1',
      `-c${connections}`,
      `-d${seconds}s`,
      '--timeout=10s',
      '-s',
      inPackage('loadtest/replay.lua'),
    ];
    return (await execa(this.#program, [...options, url, this.#file, mode], { cancelSignal: this.#signal })).stdout;
  }
}
