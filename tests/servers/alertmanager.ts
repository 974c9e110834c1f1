import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findOrFetchBinary } from './binaries.ts';
import { freePort, LocalServer } from './local-server.ts';

/** Debian's build reads its templates from `/usr/share`, so one that is only unpacked is shown its own there. */
async function commandFor(program: string): Promise<[string, ...string[]]> {
  const share = join(program, '../../share');
  if (!existsSync(join(share, 'prometheus/alertmanager'))) return [program];
  const view = ['--dev-bind', '/', '/', '--ro-bind', share, '/usr/share'];
  return [await findOrFetchBinary('bwrap'), '--die-with-parent', ...view, program];
}

/** A private Alertmanager with this configuration. It has no peers. */
export async function startAlertmanager(config: object): Promise<LocalServer> {
  const [binary, ...first] = await commandFor(await findOrFetchBinary('alertmanager'));
  const address = `127.0.0.1:${await freePort()}`;
  return LocalServer.launch({
    binary,
    url: `http://${address}`,
    args(dataDir) {
      const file = join(dataDir, 'alertmanager.yml');
      writeFileSync(file, JSON.stringify(config));
      return [
        ...first,
        `--config.file=${file}`,
        `--storage.path=${dataDir}`,
        `--web.listen-address=${address}`,
        '--cluster.listen-address=',
      ];
    },
    listening: 'Listening on',
  });
}
