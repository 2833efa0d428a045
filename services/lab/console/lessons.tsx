import type { JSX } from 'preact';
import { LESSON_NAMES, LESSONS, type LessonName } from '../src/lessons/list.ts';
import { lastAt } from './address.ts';
import { readWhole } from './amounts.ts';
import { Button, Field, Form, kept, NumberField } from './form.tsx';
import { Heading } from './heading.tsx';
import type { ViewProps } from './lab.ts';
import { Awaited, RunView, useRun, useRuns } from './runs/run-view.tsx';

/** An input with a `most` is a whole number. */
const INPUTS: Partial<Record<LessonName, { name: string; label: string; usual: string | number; most?: number }[]>> = {
  lru: [
    { name: 'capacity', label: 'Capacity', usual: 2, most: 1000 },
    { name: 'keys', label: 'Keys', usual: 'latte, mocha, latte, tea, mocha, latte' },
  ],
  ring: [
    { name: 'keys', label: 'Keys', usual: 1000, most: 200_000 },
    { name: 'nodes', label: 'Nodes', usual: 3, most: 100 },
    { name: 'points', label: 'Points a node', usual: 50, most: 5000 },
  ],
};

/** #lessons/NAME shows that lesson's latest run, whoever started it. */
export function Lessons({ state, address, start }: ViewProps): JSX.Element {
  const lesson = LESSON_NAMES.find((name) => name === address.items[0]) ?? 'lru';
  const inputs = INPUTS[lesson] ?? [];
  const running = state.run?.name === `lesson ${lesson}` ? state.run : undefined;
  const saved = useRuns({ name: `lesson ${lesson}`, limit: '1' }, state);
  const { value: run, error = saved.error } = useRun((running ?? saved.value?.[0])?.id, state);

  function teach(values: Record<string, string>): void {
    const options = inputs.map(({ name, label, most }) => {
      const value = most ? readWhole(label, values[name] ?? '', 1, most) : values[name];
      return [name, name === 'keys' ? String(value) : value];
    });
    start('lesson', { lesson, ...Object.fromEntries(options) });
  }

  return (
    <main class="split">
      <aside class="card list" aria-label="Lessons">
        {LESSON_NAMES.map((name) => (
          <a key={name} href={lastAt(`lessons/${name}`)} aria-current={name === lesson}>
            <b>{name}</b>
            <small>{LESSONS[name]}</small>
          </a>
        ))}
      </aside>
      <article class="card">
        <Heading of={lesson}>{LESSONS[lesson]}</Heading>
        <Form key={lesson} onValues={teach}>
          {inputs.map(({ name, label, usual, most }) => {
            const field = { label, ...kept(address, name, (run ?? saved.value?.[0])?.inputs[name] ?? usual) };
            return most ? (
              <NumberField key={name} {...field} />
            ) : (
              <Field key={name} size={34} maxLength={20_000} {...field} />
            );
          })}
          <Button type="submit" class="main" off={Boolean(running)}>
            {running ? 'Running…' : 'Find out'}
          </Button>
          {!running && <span class="hint">It runs on the real stack{state.run && ', and ends what is running'}.</span>}
        </Form>
        {run && <RunView run={run} heading={LESSONS[lesson]} />}
        {error && <Awaited error={error} />}
      </article>
    </main>
  );
}
