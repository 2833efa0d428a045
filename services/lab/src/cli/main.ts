// Commands import what they need when they run, so that each starts quickly.
import { InvalidArgumentError } from 'commander';
import { Failure } from '../failure.ts';
import { benchCommands } from './commands/bench.ts';
import { checkCommands } from './commands/check.ts';
import { exampleCommands } from './commands/example.ts';
import { lessonCommands } from './commands/lesson.ts';
import { loadCommands } from './commands/load.ts';
import { predictCommands } from './commands/predict.ts';
import { runsCommands } from './commands/runs.ts';
import { stackCommands } from './commands/stack.ts';
import { switchesCommands } from './commands/switches.ts';
import { say } from './print.ts';
import { printFailure, program } from './program.ts';

stackCommands(program);
switchesCommands(program);
loadCommands(program);
runsCommands(program);
exampleCommands(program);
predictCommands(program);
lessonCommands(program);
checkCommands(program);
benchCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  const { SettingsError } = await import('../../../api/src/settings.ts');
  if (![Failure, SettingsError, InvalidArgumentError].some((kind) => error instanceof kind)) throw error;
  const { message } = error as Error;
  say(message);
  printFailure(message);
  process.exitCode = 1;
}
