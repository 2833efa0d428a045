import 'uplot/dist/uPlot.min.css';
import './styles/base.css';
import './styles/frame.css';
import './styles/live.css';
import './styles/pages.css';
import './styles/report.css';
import { type JSX, render } from 'preact';
import { useAct } from './act.tsx';
import { useAddress } from './address.ts';
import { Banner } from './banner.tsx';
import { Example } from './example.tsx';
import { Header } from './header.tsx';
import { useLab, type ViewProps } from './lab.ts';
import { Lessons } from './lessons.tsx';
import { Live } from './live/live.tsx';
import { Runs } from './runs/runs.tsx';
import { useStarter } from './runs/starter.tsx';
import { Shop } from './shop/shop.tsx';
import { Traffic } from './traffic/traffic.tsx';

const VIEWS = { live: Live, shop: Shop, example: Example, lessons: Lessons, runs: Runs, traffic: Traffic };

function Console(): JSX.Element {
  const { state, lost } = useLab();
  const address = useAddress();
  const view = Object.hasOwn(VIEWS, address.view) ? (address.view as keyof typeof VIEWS) : 'live';
  const { act, messages } = useAct(view, Boolean(state?.switches), !state?.run);
  const { start, stop, notices } = useStarter(state, act);

  if (!state) return <p class="banner">{lost ? 'The lab does not answer.' : 'Connecting…'}</p>;
  const View = VIEWS[view];
  const props: ViewProps = { state, address: { ...address, view }, act, start, stop };
  return (
    <div class="console">
      <Header {...props} views={Object.keys(VIEWS)} />
      <Banner {...props} lost={lost} />
      <View {...props} />
      <div class="toasts">
        {notices}
        {messages}
      </div>
    </div>
  );
}

const theme = localStorage.getItem('theme');
if (theme) document.documentElement.dataset.theme = theme;
render(<Console />, document.body);
