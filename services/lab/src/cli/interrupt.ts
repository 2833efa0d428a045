import { say } from './print.ts';

/** npm passes on a Ctrl-C that the terminal has already sent here, and that one is not a second. */
const ECHO_MS = 500;

/** Calls `stop` at the first Ctrl-C. A second one ends the process. Gives a function that undoes this. */
export function onInterrupt(stop: () => unknown): () => void {
  let interrupted = false;
  const undo = (): void => void process.off('SIGINT', listener);
  function listener(): void {
    if (interrupted) return;
    interrupted = true;
    setTimeout(undo, ECHO_MS).unref();
    say('Stopping. Press Ctrl-C again to leave at once.');
    stop();
  }
  process.on('SIGINT', listener);
  return undo;
}
