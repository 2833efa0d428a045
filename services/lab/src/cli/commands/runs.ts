import type { Command } from 'commander';
import { callLab } from '../lab-client.ts';
import { done } from '../program.ts';

export function runsCommands(program: Command): void {
  program
    .command('stop')
    .description('stop whatever the lab is running')
    .action(async () => {
      const { stopped } = await callLab<{ stopped: string | null }>('POST', '/api/stop');
      await done({ stopped }, stopped ? `Stopped ${stopped}.` : 'Nothing was running.');
    });
}
