// The lab in compose, where the other services are started for it.
import closeWithGrace from 'close-with-grace';
import { pino } from 'pino';
import * as is from '../../../api/src/settings.ts';
import { readLabSettings } from '../settings.ts';
import { Stack } from '../stack.ts';
import { COMPOSE_LAB_PORT, composeTopology } from '../topology.ts';
import { startLab } from './lab.ts';

const settings = readLabSettings(process.env);
const { HOST, GRAFANA_PORT } = is.readSettings(process.env, { HOST: is.address(), GRAFANA_PORT: is.port() });
const log = pino({ level: settings.LOG_LEVEL });
const stack = new Stack({ topology: composeTopology(process.env), settings, k6: 'k6', log });
const lab = await startLab(stack, { host: HOST, port: COMPOSE_LAB_PORT, grafanaPort: GRAFANA_PORT });
log.info(
  `Shelflife is up. Open the console (CONSOLE_PORT, 8481 by default), or Grafana at http://127.0.0.1:${GRAFANA_PORT}.`,
);
closeWithGrace({ delay: 9000, logger: log }, async ({ err }) => {
  if (err) log.fatal({ err }, 'stopping');
  await lab.close();
});
