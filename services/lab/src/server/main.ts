// The lab in compose, where the other services are started for it.
import { writeFileSync } from 'node:fs';
import closeWithGrace from 'close-with-grace';
import { openLog } from '../../../api/src/log.ts';
import * as is from '../../../api/src/settings.ts';
import { welcome } from '../launcher/addresses.ts';
import { readLabSettings } from '../settings.ts';
import { Stack } from '../stack.ts';
import { COMPOSE_LAB_PORT, composeTopology } from '../topology.ts';
import { startLab } from './lab.ts';

const settings = readLabSettings(process.env);
const { HOST, GRAFANA_PORT } = is.readSettings(process.env, { HOST: is.address(), GRAFANA_PORT: is.port() });
const log = openLog(settings.LOG_LEVEL);
const stack = new Stack({ topology: composeTopology(process.env), settings, k6: 'k6', log });

// For compose's k6 service, which is run from a shell that may not have the stack's settings.
const forK6 = { ADMIN_TOKEN: settings.ADMIN_TOKEN ?? '', CATALOG_SIZE: await stack.catalogSize().catch(() => '') };
for (const [name, value] of Object.entries(forK6)) writeFileSync(`/for-k6/${name}`, String(value), { mode: 0o600 });

const lab = await startLab(stack, { host: HOST, port: COMPOSE_LAB_PORT, grafanaPort: GRAFANA_PORT });
closeWithGrace({ delay: 9000, logger: log }, async ({ err }) => {
  if (err) log.fatal({ err }, 'stopping');
  await lab.close();
});
console.log(welcome(settings, GRAFANA_PORT));
