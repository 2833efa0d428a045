import type { JSX } from 'preact';
import { percent } from '../../src/report.ts';
import { Button, Field, Form, kept } from '../form.tsx';
import type { ViewProps } from '../lab.ts';
import { Blocks, Charts, Words } from '../runs/report-view.tsx';
import { predict, useUpload } from './upload.ts';

type Option = [name: string, label: string, example: string];

const USUAL: Option[] = [
  ['ttl', 'TTLs', '60, 5m, 1h'],
  ['cacheSize', 'Cache sizes', '1000, 64mb'],
  ['key', 'Key pattern', '/products/(\\d+)'],
];
const RARE: Option[] = [
  ['format', 'Format', ''],
  ['timeFormat', 'Time format', ''],
  ['rate', 'Requests a second, if it has no times', ''],
  ['timeField', 'Time field', ''],
  ['urlField', 'URL field', ''],
  ['methodField', 'Method field', ''],
  ['statusField', 'Status field', ''],
  ['bytesField', 'Bytes field', ''],
];

export function Traffic({ address, act }: ViewProps): JSX.Element {
  const { file, sent, request, refusal, result } = useUpload();
  const fields = (options: Option[]): JSX.Element[] =>
    options.map(([name, label, example]) => (
      <Field key={name} label={label} placeholder={example} required={false} dir="ltr" {...kept(address, name)} />
    ));

  function submit(options: Record<string, string>, form: HTMLFormElement): void {
    const chosen = form.querySelector<HTMLInputElement>('[type=file]')?.files?.[0] ?? file;
    if (!chosen) throw new Error('Choose a log file first.');
    act(() => predict(chosen, options));
  }

  return (
    <main class="split">
      <aside class="card">
        <h2>What would a cache do for your traffic?</h2>
        <p class="hint">
          An access log, JSON lines, CSV or one key a line, plain or gzipped. The lab keeps none of it.
        </p>
        <Form class="stacked" onValues={submit}>
          <Field
            label="Log file"
            type="file"
            required={false}
            onChange={(event) => event.currentTarget.form?.requestSubmit()}
          />
          {fields(USUAL)}
          <details>
            <summary>If the log is not recognised</summary>
            {fields(RARE)}
          </details>
          <Button type="submit" class="main">
            Predict
          </Button>
          <Button off={!request} onClick={() => request?.abort()}>
            Cancel
          </Button>
        </Form>
      </aside>
      <article class="card" aria-label="Prediction">
        {sent !== undefined && (
          <p class="row">
            <progress aria-label="Progress of the log" {...(sent < 1 && { value: sent })} />
            {sent < 1 ? `Sending: ${percent(sent, 0)}.` : 'Replaying it for each TTL and size.'}
          </p>
        )}
        {refusal && (
          <p class="bad" role="alert">
            <Words of={refusal} />
          </p>
        )}
        {result && (
          <div class="run">
            <div class="verdict">
              <p role="status">
                <Words of={result.report.conclusion ?? ''} />
              </p>
              <small dir="auto">{result.name}</small>
            </div>
            <Charts charts={result.report.charts ?? []} />
            <Blocks blocks={result.report.blocks} />
          </div>
        )}
        <p class="hint">
          To see measured beside predicted, run <code>shelflife load replay --log FILE</code> and watch the Live tab.
        </p>
      </article>
    </main>
  );
}
