import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { LESSON_NAMES, LESSONS, type LessonName } from '../src/lessons/list.ts';
import type { Report } from '../src/report.ts';
import { Field, onSubmit } from './form.tsx';
import { run, type ViewProps } from './lab.ts';
import { ReportView } from './report-view.tsx';

const INPUTS: Partial<Record<LessonName, [name: string, label: string, value: string | number][]>> = {
  lru: [
    ['capacity', 'Capacity', 2],
    ['keys', 'Keys', 'latte, mocha, latte, tea, mocha, latte'],
  ],
  ring: [
    ['keys', 'Keys', 1000],
    ['nodes', 'Nodes', 3],
    ['points', 'Points a node', 50],
  ],
};

export function Lessons({ state, act }: ViewProps): JSX.Element {
  const [lesson, setLesson] = useState<LessonName>('lru');
  const [reports, setReports] = useState<Partial<Record<LessonName, Report>>>({});
  const running = state.run?.name === `lesson ${lesson}`;
  const report = reports[lesson];

  async function teach({ keys, ...numbers }: Record<string, string>): Promise<void> {
    const options = Object.fromEntries(Object.entries(numbers).map(([name, value]) => [name, Number(value)]));
    const {
      blocks: [_question, ...blocks],
      ...result
    } = await run('lesson', { lesson, keys, ...options });
    setReports((before) => ({ ...before, [lesson]: { ...result, blocks } }));
  }

  return (
    <main class="split">
      <aside class="card list" aria-label="Lessons">
        {LESSON_NAMES.map((name) => (
          <button key={name} type="button" aria-pressed={name === lesson} onClick={() => setLesson(name)}>
            <b>{name}</b>
            <small>{LESSONS[name]}</small>
          </button>
        ))}
      </aside>
      <article class="card">
        <h2 class="question">{LESSONS[lesson]}</h2>
        <form key={lesson} class="row" onSubmit={onSubmit((values) => act(() => teach(values)))}>
          {INPUTS[lesson]?.map(([name, label, value]) => (
            <Field
              key={name}
              name={name}
              label={label}
              defaultValue={value}
              {...(typeof value === 'number' ? { type: 'number', min: 1 } : { size: 34 })}
            />
          ))}
          <button type="submit" class="main" disabled={running}>
            {running ? 'Running…' : 'Find out'}
          </button>
          {!report && <span class="hint">It runs on the real stack, and ends any load that is running.</span>}
        </form>
        {report && <ReportView report={report} />}
      </article>
    </main>
  );
}
