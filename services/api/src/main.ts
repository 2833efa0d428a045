import closeWithGrace from 'close-with-grace';
import { pino } from 'pino';
import { readConfig } from './config.ts';
import { startService } from './service.ts';
import { SettingsError } from './settings.ts';

try {
  const config = readConfig(process.env);
  const log = pino({ level: config.LOG_LEVEL });
  const service = await startService(config, log);
  log.info({ url: service.url }, 'listening');
  closeWithGrace({ delay: 8000, logger: log }, async ({ err, signal }) => {
    log[err ? 'fatal' : 'info']({ err, signal }, 'stopping');
    await service.close();
  });
} catch (error) {
  if (!(error instanceof SettingsError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
