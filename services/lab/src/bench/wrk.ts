import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { inPackage } from '../paths.ts';

export const CONNECTIONS = 64;

export interface WrkResult {
  requests: number;
  seconds: number;
  p99Ms: number;
  errors: number;
}

/** Replays lists of product ids, in which a negative id is an edit. */
export class Wrk {
  readonly #program: string;
  readonly #file: string;
  readonly #signal: AbortSignal;

  constructor(program: string, folder: string, signal: AbortSignal) {
    this.#program = program;
    this.#file = join(folder, 'requests.txt');
    this.#signal = signal;
  }

  async forSeconds(url: string, ids: number[], seconds: number): Promise<WrkResult> {
    return JSON.parse((await this.#run(url, ids, seconds, 'loop')).split('\n').at(-1) as string);
  }

  async once(url: string, ids: number[]): Promise<void> {
    await this.#run(url, ids, 120, 'once');
  }

  async #run(url: string, ids: number[], seconds: number, mode: string): Promise<string> {
    writeFileSync(this.#file, ids.join('\n'));
    const options = [
      '-t1',
      `-c${CONNECTIONS}`,
      `-d${seconds}s`,
      '--timeout=10s',
      '-s',
      inPackage('loadtest/replay.lua'),
    ];
    return (await execa(this.#program, [...options, url, this.#file, mode], { cancelSignal: this.#signal })).stdout;
  }
}
