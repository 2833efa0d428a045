import 'uplot/dist/uPlot.min.css';
import './styles/base.css';
import './styles/live.css';
import './styles/pages.css';
import { type JSX, render } from 'preact';
import { useCallback, useEffect, useState } from 'preact/hooks';
import { Dialog } from './dialog.tsx';
import { Example } from './example.tsx';
import { Field, onSubmit } from './form.tsx';
import { Banner, Header } from './header.tsx';
import { type Act, NeedsToken, saveToken, useLab } from './lab.ts';
import { Lessons } from './lessons.tsx';
import { Live } from './live.tsx';
import { Shop } from './shop.tsx';

const VIEWS = { live: Live, shop: Shop, example: Example, lessons: Lessons };
const viewInAddress = (): keyof typeof VIEWS =>
  Object.hasOwn(VIEWS, location.hash.slice(1)) ? (location.hash.slice(1) as keyof typeof VIEWS) : 'live';

function Console(): JSX.Element {
  const { state, lost } = useLab();
  const [view, setView] = useState(viewInAddress);
  const [problem, setProblem] = useState<string>();
  const [awaitingToken, setAwaitingToken] = useState<{ action: Parameters<Act>[0] }>();
  useEffect(() => addEventListener('hashchange', () => setView(viewInAddress())), []);

  const act: Act = useCallback((action) => {
    setProblem(undefined);
    action().catch((error: Error) => {
      if (error instanceof NeedsToken) setAwaitingToken({ action });
      // A run that was stopped on purpose is no problem.
      else if (!error.message.startsWith('Stopped')) setProblem(error.message);
    });
  }, []);

  if (!state) return <p class="banner">{lost ? 'The lab does not answer.' : 'Connecting…'}</p>;
  const View = VIEWS[view];
  return (
    <div class={`console ${lost ? 'lost' : ''}`}>
      <Header state={state} act={act} views={Object.keys(VIEWS)} view={view} />
      <Banner state={state} lost={lost} />
      <View state={state} act={act} />
      {problem && (
        <p class="toast" role="alert">
          {problem}{' '}
          <button type="button" onClick={() => setProblem(undefined)}>
            Dismiss
          </button>
        </p>
      )}
      {awaitingToken && (
        <Dialog title="Changes need the admin token" onClose={() => setAwaitingToken(undefined)}>
          <form
            onSubmit={onSubmit(({ token = '' }) => {
              saveToken(token);
              setAwaitingToken(undefined);
              act(awaitingToken.action);
            })}
          >
            <Field label="ADMIN_TOKEN" name="token" type="password" pattern="\s*[!-~]+\s*" />
            <button type="submit" class="main">
              Continue
            </button>
          </form>
        </Dialog>
      )}
    </div>
  );
}

const theme = localStorage.getItem('theme');
if (theme) document.documentElement.dataset.theme = theme;
render(<Console />, document.body);
