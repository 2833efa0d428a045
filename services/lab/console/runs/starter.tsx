import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { CurrentRun, RunEvent, SavedRun } from '../../src/run/saved.ts';
import type { LabState } from '../../src/server/view-routes.ts';
import { href } from '../address.ts';
import { Dialog, Toast } from '../dialog.tsx';
import { type Act, Failed, get, send, useAnswer, type ViewProps } from '../lab.ts';

type Request = Parameters<ViewProps['start']>;

/** The run goes on in the lab, so the answer's first line, which has its id, is all that is needed. */
async function idOf({ body }: Response): Promise<string> {
  const reader = (body as ReadableStream).pipeThrough(new TextDecoderStream()).getReader();
  let text = '';
  while (!text.includes('\n')) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (value === undefined) throw new Failed();
    text += value;
  }
  void reader.cancel();
  return (JSON.parse(text.slice(0, text.indexOf('\n'))) as Extract<RunEvent, { started: unknown }>).started.id;
}

/** Starts and stops runs. It asks before it ends another, and tells this viewer when someone else has ended theirs. */
export function useStarter(
  state: LabState | undefined,
  act: Act,
): Pick<ViewProps, 'start' | 'stop'> & { notices: JSX.Element } {
  const [asking, setAsking] = useState<Request>();
  const [ownId, setOwnId] = useState(sessionStorage.getItem('run') ?? '');
  const { value: own, error } = useAnswer(
    ownId,
    async () => (ownId ? get<SavedRun | CurrentRun>(`/api/runs/${ownId}`) : undefined),
    `${state?.run?.id} ${state?.latest?.id}`,
  );

  function follow(id: string): void {
    sessionStorage.setItem('run', id);
    setOwnId(id);
  }

  function begin(request: Request, replace: string): void {
    const [kind, options, onStarted] = request;
    act(async () => {
      try {
        // This viewer needs no notice of what they end themselves.
        if (replace !== 'none' || own?.kind === 'demo') follow('');
        const id = await idOf(await send('POST', `/api/runs/${kind}?keep&replace=${replace}`, options));
        follow(id);
        onStarted?.(id);
      } catch (error) {
        if ((error as Failed).status !== 409) throw error;
        setAsking([...request]);
      }
    });
  }

  function confirm({ currentTarget }: Event): void {
    (currentTarget as Element).closest('dialog')?.close();
    if (asking) begin(asking, state?.run?.id ?? 'none');
  }

  const running = state?.run;
  const notices = (
    <>
      {own?.outcome === 'stopped' && (
        <Toast onDismiss={() => follow('')}>
          Someone else stopped your run, “{own.name}”{own.replacedBy && `, by starting “${own.replacedBy.name}”`}.{' '}
          <a href={href(`runs/${own.id}`)}>See how far it got</a>.
        </Toast>
      )}
      {/* The lab does not save the demo. */}
      {error?.status === 404 && (
        <Toast onDismiss={() => follow('')}>
          The quick example that you started has ended{running && `: “${running.name}” is running`}.
        </Toast>
      )}
      {asking && (
        <Dialog of={asking} title="The lab runs one thing at a time" onClose={() => setAsking(undefined)}>
          <p>
            {running
              ? `“${running.name}” is running. ${running.id === ownId ? 'You started it.' : 'Whoever started it will be told if you stop it.'}`
              : 'The other run has ended.'}
          </p>
          <button type="button" class="main" onClick={confirm}>
            {running ? 'Stop it, and start mine' : 'Start mine'}
          </button>
        </Dialog>
      )}
    </>
  );

  return {
    notices,
    start: (...request) => begin(request, 'none'),
    stop(path, body) {
      act(async () => {
        follow('');
        await send('POST', path, body);
      });
    },
  };
}
