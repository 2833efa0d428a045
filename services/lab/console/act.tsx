import type { JSX } from 'preact';
import { useCallback, useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { Dialog, Toast } from './dialog.tsx';
import { Field, Form } from './form.tsx';
import { type Act, authorization, type Failed, saveToken } from './lab.ts';

/** A message goes by itself after this long, since not every cause can be seen to end. */
const SHOWN_MS = 15_000;

/** A failure is shown until the next action, another view, the end of an outage or the end of a run. */
export function useAct(view: string, apiAnswers: boolean, idle: boolean): { act: Act; messages: JSX.Element } {
  const [problem, setProblem] = useState<Error>();
  const [awaitingToken, setAwaitingToken] = useState<{ action: Parameters<Act>[0]; refused: boolean }>();
  const dismiss = (): void => setProblem(undefined);

  const act: Act = useCallback((action) => {
    setProblem(undefined);
    action().catch((error: Failed) => {
      if (error.status === 401) setAwaitingToken({ action, refused: 'authorization' in authorization() });
      else setProblem(error);
    });
  }, []);

  useLayoutEffect(dismiss, [view]);
  useLayoutEffect(() => (idle ? dismiss() : undefined), [idle]);
  useLayoutEffect(() => (apiAnswers ? dismiss() : undefined), [apiAnswers]);
  useEffect(() => {
    const timer = problem && setTimeout(dismiss, SHOWN_MS);
    return () => clearTimeout(timer);
  }, [problem]);

  function submitToken({ token = '' }: Record<string, string>, form: HTMLFormElement): void {
    if (!/^[!-~]+$/.test(token.trim())) throw new Error('A token has only ASCII letters, digits and signs.');
    saveToken(token);
    form.closest('dialog')?.close();
    if (awaitingToken) act(awaitingToken.action);
  }

  const messages = (
    <>
      {problem && <Toast onDismiss={dismiss}>{problem.message}</Toast>}
      {awaitingToken && (
        <Dialog of={awaitingToken} title="Changes need the admin token" onClose={() => setAwaitingToken(undefined)}>
          {awaitingToken.refused && (
            <p class="bad" role="alert">
              That token is wrong. It is the one that the stack was started with.
            </p>
          )}
          <Form onValues={submitToken}>
            <Field label="ADMIN_TOKEN" name="token" type="password" autofocus />
            <button type="submit" class="main">
              Continue
            </button>
          </Form>
        </Dialog>
      )}
    </>
  );
  return { act, messages };
}
