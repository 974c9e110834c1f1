import { existsSync } from 'node:fs';
import type { Backing } from '@synod/eventing';
import { rebuildViews } from '@synod/projector';
import { createLogger, type Logger } from '@synod/telemetry';
import { CommandError } from '../command-error.ts';
import { environmentOf } from '../host/host.ts';
import { type Invocation, unlessStopped } from '../invocation.ts';
import { askLocalServer } from '../local/client.ts';
import { DataFolder } from '../local/data-folder.ts';
import { clusterAddress, connect } from '../serve/cluster.ts';
import { readSettings } from '../settings.ts';

type RebuildReport = Awaited<ReturnType<typeof rebuildViews>>;

async function rebuildOn(backing: Backing, log: Logger): Promise<RebuildReport> {
  try {
    return await rebuildViews(environmentOf(backing, log));
  } finally {
    await backing.close();
  }
}

async function rebuildFolder(folder: DataFolder, log: Logger): Promise<RebuildReport> {
  if (!existsSync(folder.dir)) {
    throw new CommandError(`There is no data folder ${folder.dir}. Give --data, or set SYNOD_MONGODB_URL.`);
  }
  let backing: Backing;
  try {
    backing = await folder.open(log);
  } catch (error) {
    const report = await askLocalServer(folder, 'rebuild-views', {});
    if (report) return report;
    throw error;
  }
  return rebuildOn(backing, log);
}

export async function rebuild(
  invocation: Invocation,
  { data, defaultData }: { data?: string; defaultData: string },
): Promise<void> {
  const settings = readSettings(invocation.variables);
  const log = createLogger(settings.SYNOD_LOG_LEVEL);
  const rebuilding =
    data === undefined && settings.SYNOD_MONGODB_URL !== undefined
      ? connect(clusterAddress(settings), log).then((backing) => rebuildOn(backing, log))
      : rebuildFolder(new DataFolder(data ?? defaultData), log);

  const report = await unlessStopped(invocation.stop, rebuilding);
  if (!report) throw new CommandError('Interrupted. The views still serve; run the command again to finish.');
  invocation.print(
    `Rebuilt the views. Streams: ${report.streams}, rows: ${report.rows}, removed: ${report.removed}.`,
  );
  if (report.failed.length > 0) {
    throw new CommandError(
      `These streams could not be rebuilt; the log says why: ${report.failed.join(', ')}`,
    );
  }
}
