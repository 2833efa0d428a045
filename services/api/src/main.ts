import closeWithGrace from 'close-with-grace';
import { readConfig } from './config.ts';
import { openLog } from './log.ts';
import { startService } from './service.ts';
import { SettingsError } from './settings.ts';

try {
  const config = readConfig(process.env);
  const log = openLog(config.LOG_LEVEL);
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
