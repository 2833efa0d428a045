import type { Command } from 'commander';
import * as parse from '../../arguments.ts';
import { LESSONS } from '../../lessons/list.ts';
import { table } from '../../report.ts';
import { runInLab } from '../lab-client.ts';
import { show } from '../program.ts';

export function lessonCommands(program: Command): void {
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
}
